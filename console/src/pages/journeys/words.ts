// The words that the search and a journey's page share.
import { words } from "../../lib/i18n";

export const t = words({
  find: ["Find a message", "Поиск сообщения"],
  message: ["Message", "Сообщение"],
  unnamed: [
    (number: number) => `Message no. ${number}`,
    (number: number) => `Сообщение № ${number}`,
  ],
  id: ["Message id", "Идентификатор"],
  correlation_id: ["Correlation id", "Идентификатор корреляции"],
  object_id: ["Object", "Объект"],
  data_type: ["Data type", "Тип данных"],
  source: ["Sender", "Отправитель"],
  recipient: ["Recipient", "Получатель"],
  arrived: ["Reached the hub", "Принято хабом"],
  unknown: ["Unknown", "Неизвестен"],
});
