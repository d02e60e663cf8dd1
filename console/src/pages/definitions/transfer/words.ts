// The words of the import and the export.
import { words } from "../../../lib/i18n";

export const t = words({
  title: ["Import and export", "Импорт и экспорт"],
  about: [
    "All the definitions as one file, for a backup, another broker or version control.",
    "Все определения одним файлом: для резервной копии, другого брокера или репозитория.",
  ],
  scope: ["Scope", "Охват"],
  everything: ["The whole broker", "Весь брокер"],
  only: [
    (name: string) => `Only the virtual host ${name}`,
    (name: string) => `Только хост ${name}`,
  ],

  export: ["Export", "Экспорт"],
  json: ["JSON, as RabbitMQ reads it", "JSON в формате RabbitMQ"],
  secrets: ["With secrets", "С секретами"],
  secretsHint: [
    "Password hashes, tokens and keys. Keep such a file as you would a password.",
    "Хеши паролей, токены и ключи. Храните такой файл как пароль.",
  ],
  download: ["Download", "Скачать"],

  import: ["Import", "Импорт"],
  importAbout: [
    "Waybill's YAML or JSON, or an export from RabbitMQ. All of it takes effect, or none.",
    "YAML или JSON Waybill либо выгрузка RabbitMQ. Применяется всё или ничего.",
  ],
  text: ["Definitions", "Определения"],
  tooLong: ["(too long to show here)", "(слишком много текста для показа)"],
  variables: ["The values of its variables", "Значения переменных"],
  chosen: ["Chosen", "Выбран"],
  missingFile: ["Choose this file.", "Выберите этот файл."],
  prune: ["Remove what the file does not name", "Удалить то, чего нет в файле"],
  pruneHint: [
    "Only of the kinds that it has. What holds messages is never removed.",
    "Только тех видов, что есть в файле. То, в чём лежат сообщения, не удаляется.",
  ],
  review: ["Review the changes", "Показать изменения"],
  question: ["Import these changes?", "Применить эти изменения?"],
  apply: ["Import", "Импортировать"],
  applied: ["Imported", "Импортировано"],
});
