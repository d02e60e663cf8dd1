// The words that many pages need.
import { counted, words } from "./i18n";

export const common = words({
  add: ["Add", "Добавить"],
  all: ["All", "Все"],
  cancel: ["Cancel", "Отмена"],
  close: ["Close", "Закрыть"],
  create: ["Create", "Создать"],
  delete: ["Delete", "Удалить"],
  edit: ["Edit", "Изменить"],
  loading: ["Loading…", "Загрузка…"],
  name: ["Name", "Имя"],
  never: ["Never", "Никогда"],
  no: ["No", "Нет"],
  remove: ["Remove", "Убрать"],
  save: ["Save", "Сохранить"],
  state: ["State", "Состояние"],
  time: ["Time", "Время"],
  tryAgain: ["Try again", "Повторить"],
  type: ["Type", "Тип"],
  value: ["Value", "Значение"],
  vhost: ["Virtual host", "Виртуальный хост"],
  yes: ["Yes", "Да"],
  messages: counted(["# message", "# messages"], ["# сообщение", "# сообщения", "# сообщений"]),
});
