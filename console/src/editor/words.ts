// The editor's words.
import { counted, words } from "../lib/i18n";

export const t = words({
  views: ["Views of the definition", "Вид определения"],
  form: ["Form", "Форма"],
  text: ["Text", "Текст"],
  history: ["History", "История"],
  yaml: ["The definition in YAML or JSON", "Определение в формате YAML или JSON"],
  notAnObject: ["keys with their values are expected", "ожидаются ключи со значениями"],
  atLine: [
    (line: number, reason: string) => `Line ${line}: ${reason}`,
    (line: number, reason: string) => `Строка ${line}: ${reason}`,
  ],
  missing: ["This is required.", "Обязательное поле."],
  taken: ["One with this name exists already.", "Такое имя уже занято."],
  noRename: ["This cannot be changed once it is saved.", "После сохранения это поле не меняется."],
  twice: [
    (name: string) => `“${name}” is given twice. Only the last counts.`,
    (name: string) => `«${name}» указано дважды. Действует только последнее значение.`,
  ],
  leftOut: [
    (name: string) => `“${name}” is given already, so this row is left out.`,
    (name: string) => `«${name}» уже указано, поэтому эта строка не учитывается.`,
  ],
  more: ["More settings", "Ещё настройки"],
  unchanged: ["Stored; type to replace", "Сохранено; введите новое"],
  keptIfEmpty: ["Left empty, it stays as it is", "Пусто — останется прежним"],
  erase: ["Erase", "Стереть"],
  fromFile: ["Read from a file", "Загрузить из файла"],
  up: ["Move up", "Выше"],
  down: ["Move down", "Ниже"],
  byDefault: ["Default", "По умолчанию"],

  unsaved: ["Unsaved changes", "Есть несохранённые изменения"],
  review: ["Review and save", "Проверить и сохранить"],
  reviewTitle: ["Save these changes?", "Сохранить эти изменения?"],
  nothingChanged: ["Nothing has changed", "Изменений нет"],
  saved: ["Saved", "Сохранено"],
  leaveTitle: ["Leave without saving?", "Уйти без сохранения?"],
  leaveText: ["What you have changed here will be lost.", "Внесённые изменения будут потеряны."],
  leave: ["Discard the changes", "Уйти без сохранения"],

  conflictTitle: ["Someone else has changed this", "Это уже изменил кто-то другой"],
  conflictText: [
    "This was saved while you were editing. Your changes will go on top of it.",
    "Пока вы редактировали, были сохранены эти изменения. Ваши добавятся к ним.",
  ],
  bothChanged: [
    (field: string) => `You have both changed ${field}`,
    (field: string) => `Поле ${field} изменили вы оба`,
  ],
  mine: ["Keep mine", "Оставить моё"],
  theirs: ["Take theirs", "Взять чужое"],
  absent: ["(not set)", "(не задано)"],
  merge: ["Merge and go on", "Объединить и продолжить"],
  merged: [
    "Both edits are in the form now, and are not saved yet.",
    "Правки объединены в форме, но ещё не сохранены.",
  ],
  gone: [
    "Someone has deleted this meanwhile. Saving will create it again, without its secrets.",
    "Объект за это время удалили. Сохранение создаст его заново, но без паролей и ключей.",
  ],

  deleteTitle: [(name: string) => `Delete ${name}?`, (name: string) => `Удалить ${name}?`],
  deleted: ["Deleted", "Удалено"],
  cannotDelete: ["It cannot be deleted now:", "Сейчас удалить нельзя:"],
  changedMeanwhile: [
    "Someone has just changed it. Close this and look again.",
    "Объект только что изменили. Закройте окно и проверьте его ещё раз.",
  ],

  add: ["Added", "Добавление"],
  change: ["Changed", "Изменение"],
  remove: ["Removed", "Удаление"],
  sameLines: counted(
    ["# unchanged line", "# unchanged lines"],
    ["# строка без изменений", "# строки без изменений", "# строк без изменений"],
  ),
  showMore: [
    (count: number) => `Show more (${count})`,
    (count: number) => `Показать ещё (${count})`,
  ],
  ignored: ["Left out:", "Пропущено:"],
  version: [(number: number) => `Version ${number}`, (number: number) => `Версия ${number}`],
  noHistory: ["No changes in the last 100 versions", "В последних 100 версиях изменений нет"],
  recall: ["Put in the form", "Вернуть в форму"],
  recalled: [
    "The form has the earlier version now. It is not saved yet.",
    "В форме прежняя версия. Она ещё не сохранена.",
  ],
});

/** By their keys in a definitions file. */
export const kindNames = words({
  vhosts: ["Virtual host", "Виртуальный хост"],
  users: ["User", "Пользователь"],
  permissions: ["Permission", "Права"],
  topic_permissions: ["Topic permission", "Права на ключи"],
  exchanges: ["Exchange", "Обменник"],
  queues: ["Queue", "Очередь"],
  bindings: ["Binding", "Привязка"],
  policies: ["Policy", "Политика"],
  operator_policies: ["Operator policy", "Политика оператора"],
  retry_policies: ["Retry policy", "Политика повторов"],
  vhost_limits: ["Limit", "Ограничение"],
  hooks: ["Webhook", "Вебхук"],
  systems: ["System", "Система"],
  groups: ["Group", "Группа"],
  routes: ["Route", "Маршрут"],
  error_codes: ["Error code", "Код ошибки"],
  alert_receivers: ["Alert receiver", "Получатель оповещений"],
  alert_rules: ["Alert rule", "Правило оповещений"],
  telegram_bots: ["Telegram bot", "Бот Telegram"],
  buckets: ["Bucket", "Бакет"],
  schedules: ["Schedule", "Расписание"],
});
