// The words of the shell.
import { words } from "../lib/i18n";

export const t = words({
  skip: ["Skip to the content", "Перейти к содержимому"],
  navigation: ["Sections", "Разделы"],
  menu: ["Menu", "Меню"],
  search: ["Find a message", "Найти сообщение"],
  searchHint: [
    "Find a message by its id, object, type or sender",
    "Найти сообщение по номеру, объекту, типу или отправителю",
  ],
  account: ["Account and settings", "Учётная запись и настройки"],
  language: ["Language", "Язык"],
  theme: ["Theme", "Тема"],
  system: ["Auto", "Авто"],
  light: ["Light", "Светлая"],
  dark: ["Dark", "Тёмная"],
  logOut: ["Log out", "Выйти"],
  logIn: ["Log in", "Войти"],
  loginTitle: ["Log in to Waybill", "Вход в Waybill"],
  username: ["User name", "Имя пользователя"],
  password: ["Password", "Пароль"],
  wrongLogin: [
    "The name or the password is wrong, or this user may not use the console.",
    "Неверное имя или пароль, либо этому пользователю консоль недоступна.",
  ],
  ended: [
    "Your session has ended. Log in to carry on where you were.",
    "Сеанс завершён. Войдите, чтобы продолжить с того же места.",
  ],
  noPage: ["No such page", "Такой страницы нет"],
  noPageText: ["The link may be incomplete.", "Возможно, ссылка скопирована не полностью."],
  forbidden: ["No access", "Нет доступа"],
  forbiddenText: [
    "Your role does not include this page.",
    "Для вашей роли эта страница недоступна.",
  ],
  broken: ["This page could not be shown", "Не удалось показать страницу"],
  home: ["Go to the start", "На главную"],
});

export const sectionNames = words({
  bus: ["Bus", "Шина"],
  broker: ["Broker", "Брокер"],
  admin: ["Administration", "Управление"],
});
