#include "definitions/alert_kinds.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.hpp"

namespace waybill::definitions {

std::span<const AlertKind> alert_kinds() {
  using enum AlertKind::Severity;
  constexpr auto raised = std::nullopt;
  // clang-format off
  static constexpr auto kinds = std::to_array<AlertKind>({
  {"adapter-offline", critical, AlertTimes{2min, 1min},
   {"The adapter is offline", "Адаптер не на связи"},
   {"If many went at once, look at the hub's network and certificate. If it is one, have the "
    "site check its power, internet and adapter service. Messages wait at both ends.",
    "Если пропали многие сразу, проверьте сеть и сертификат хаба. Если один, попросите на "
    "месте проверить питание, интернет и службу адаптера. Сообщения ждут с обеих сторон."}},
  {"publication-down", critical, AlertTimes{1min, 1min},
   {"The publication does not answer", "Публикация не отвечает"},
   {"Restart the web server that publishes the system, or correct the publication's login.",
    "Перезапустите веб-сервер, на котором опубликована система, или исправьте логин "
    "публикации."}},
  {"system-down", critical, AlertTimes{1min, 1min},
   {"The system is down", "Система не работает"},
   {"The web server answers, but the system behind it does not. Pass the cause to its "
    "administrator.",
    "Веб-сервер отвечает, а система за ним нет. Передайте причину её администратору."}},
  {"delivery-failing", warning, AlertTimes{5min, 1min},
   {"Messages cannot be delivered", "Сообщения не доставляются"},
   {"Check that the recipient runs and takes the login. Delivery goes on by itself once it "
    "does.",
    "Проверьте, что получатель работает и принимает логин. Доставка возобновится сама."}},
  {"recipient-unreachable", critical, raised,
   {"Retries are spent: no answer", "Повторы исчерпаны: нет ответа"},
   {"Bring the recipient back, or correct its address or login. Then restart its connectors, "
    "to try at once.",
    "Восстановите получателя или исправьте его адрес и логин. Затем перезапустите его "
    "коннекторы, чтобы не ждать."}},
  {"backlog", warning, AlertTimes{0s, 1min},
   {"The backlog grows or does not move", "Очередь растёт или стоит"},
   {"Look at the queue's chart. If nothing leaves, the recipient has stopped taking messages."
    " If more comes than leaves, find the sender.",
    "Посмотрите график очереди. Если ничего не уходит, получатель перестал забирать "
    "сообщения. Если приходит больше, чем уходит, найдите отправителя."}},
  {"queue-growing", warning, AlertTimes{5min, 1min},
   {"A queue keeps growing", "Очередь постоянно растёт"},
   {"Start its consumers, or add more. If it is meant to fill, silence this for that queue.",
    "Запустите её потребителей или добавьте новых. Если она и должна наполняться, заглушите "
    "оповещение для неё."}},
  {"messages-parked", critical, AlertTimes{0s, 0s},
   {"Messages are parked", "Есть отложенные сообщения"},
   {"Read the cause, have it put right, and then replay the messages. They are kept until you"
    " do.",
    "Прочитайте причину, устраните её и повторите отправку. До тех пор сообщения хранятся."}},
  {"duplicate-storm", warning, raised,
   {"A sender repeats one message", "Отправитель повторяет одно сообщение"},
   {"The copies are filtered out. Tell the sender's owner that it does not take the answer "
    "for a success.",
    "Копии отфильтровываются. Сообщите владельцу отправителя, что тот не распознаёт успешный "
    "ответ."}},
  {"identical-messages", warning, raised,
   {"A sender sends identical messages", "Отправитель шлёт одинаковые сообщения"},
   {"They are refused. Stop the sender's loop, or have it give each message an id.",
    "Они отклоняются. Остановите цикл у отправителя или пусть он даёт каждому сообщению "
    "идентификатор."}},
  {"source-failing", critical, raised,
   {"A source keeps failing", "Источник не работает"},
   {"Check what the connector reads from, and its login. If that is well, restart the "
    "system's connectors.",
    "Проверьте то, откуда читает коннектор, и его логин. Если там всё в порядке, "
    "перезапустите коннекторы системы."}},
  {"source-refused", warning, raised,
   {"The bus has refused an item of a source", "Шина отклонила данные источника"},
   {"Add the missing route or correct the item, and put it back in the source.",
    "Добавьте недостающий маршрут или исправьте данные и верните их в источник."}},
  {"file-refused", warning, raised,
   {"The hub has refused a file", "Хаб отклонил файл"},
   {"Check the bucket's writers and size limit, and have the file sent again.",
    "Проверьте права на запись и предел размера бакета и отправьте файл заново."}},
  {"route-stalled", warning, AlertTimes{5min, 1min},
   {"A route has stalled", "Маршрут остановился"},
   {"Bring back the service that the route's step calls. Its messages wait in order.",
    "Восстановите сервис, который вызывает шаг маршрута. Сообщения ждут по порядку."}},
  {"command-failed", critical, raised,
   {"Blocked by a failed command", "Блокировка из-за сбоя команды"},
   {"The adapter takes no messages. Retry the step or unblock it on the system's page.",
    "Адаптер не принимает сообщения. Повторите шаг или разблокируйте его на странице системы."}},
  {"rival-adapters", critical, raised,
   {"Two adapters displace each other", "Два адаптера вытесняют друг друга"},
   {"Each gets some of the messages. Stop the one on the wrong machine.",
    "Каждый получает часть сообщений. Остановите тот, что запущен не на своей машине."}},
  {"adapter-disk-filling", warning, AlertTimes{1min, 5min},
   {"The adapter's disk is filling", "У адаптера кончается место"},
   {"Free space on the adapter's machine before it stops taking messages.",
    "Освободите место на машине адаптера, пока он не перестал принимать сообщения."}},
  {"adapter-disk-full", critical, AlertTimes{0s, 1min},
   {"The adapter's disk is full", "Диск адаптера заполнен"},
   {"Free space on that machine, but delete nothing in the adapter's data folder.",
    "Освободите место на этой машине, но ничего не удаляйте в папке данных адаптера."}},
  {"clock-off", warning, AlertTimes{10min, 5min},
   {"The clock is off", "Сбиты часы"},
   {"Turn on time synchronisation on the adapter's machine.",
    "Включите синхронизацию времени на машине адаптера."}},
  {"disk-filling", warning, AlertTimes{1min, 5min},
   {"The disk is filling", "На диске кончается место"},
   {"Enlarge the disk, or drain the longest queues. Delete nothing in the data folder.",
    "Увеличьте диск или разберите самые длинные очереди. Ничего не удаляйте в папке данных."}},
  {"disk-full", critical, AlertTimes{0s, 1min},
   {"The disk is full, and senders are held", "Диск заполнен, отправители ждут"},
   {"Enlarge the disk or free space outside the data folder. Senders go on by themselves.",
    "Увеличьте диск или освободите место вне папки данных. Отправка возобновится сама."}},
  {"certificate-expiring", warning, AlertTimes{0s, 0s},
   {"The certificate expires soon", "Сертификат скоро истечёт"},
   {"Renew the certificate and replace its files.",
    "Выпустите новый сертификат и замените его файлы."}},
  {"certificate-expired", critical, AlertTimes{0s, 0s},
   {"The certificate has expired", "Сертификат истёк"},
   {"Clients and adapters cannot connect. Renew the certificate now and replace its files.",
    "Клиенты и адаптеры не могут подключиться. Срочно выпустите сертификат и замените его "
    "файлы."}},
  {"backup-failed", critical, AlertTimes{0s, 0s},
   {"The backup has failed", "Резервная копия не создана"},
   {"Check the destination's space and login, and run the backup again.",
    "Проверьте место и доступ там, куда пишется копия, и запустите её снова."}},
  {"schedule-failed", warning, AlertTimes{0s, 0s},
   {"A scheduled job has failed", "Сбой задания по расписанию"},
   {"Read the cause, put it right, and run the job again.",
    "Прочитайте причину, устраните её и запустите задание снова."}},
  {"node-lost", critical, AlertTimes{0s, 1min},
   {"A node is lost", "Узел потерян"},
   {"The other nodes take over its work. Start it again, or retire it if it is gone for good.",
    "Его работу берут на себя другие узлы. Запустите его снова или выведите из кластера, если"
    " он не вернётся."}},
  {"node-silent", warning, AlertTimes{1min, 1min},
   {"A node does not answer", "Узел не отвечает"},
   {"Check its load, and the network between the nodes.",
    "Проверьте его загрузку и сеть между узлами."}},
  {"node-stopped", warning, AlertTimes{10min, 0s},
   {"A node is stopped", "Узел остановлен"},
   {"Start it again, or retire it.",
    "Запустите его снова или выведите из кластера."}},
  {"database-unreachable", critical, AlertTimes{15s, 1min},
   {"The database cannot be reached", "База данных недоступна"},
   {"Nothing is confirmed or delivered. Check that PostgreSQL has a primary and a synchronous"
    " standby.",
    "Сообщения не принимаются и не доставляются. Проверьте, что у PostgreSQL есть основной "
    "сервер и синхронная реплика."}},
  {"journal-down", critical, AlertTimes{1min, 1min},
   {"A journal is not served", "Журнал не обслуживается"},
   {"Its queues stand still. Read the cause, put it right, and rebalance the cluster.",
    "Его очереди стоят. Прочитайте причину, устраните её и перераспределите журналы."}},
  {"journal-full", critical, AlertTimes{0s, 1min},
   {"A journal is full", "Журнал заполнен"},
   {"Its senders are held. Drain its longest queues, or raise the journals' size.",
    "Его отправители ждут. Разберите самые длинные очереди или увеличьте размер журналов."}},
  {"memory-high", warning, AlertTimes{5min, 5min},
   {"Memory is running out", "Кончается память"},
   {"Look for a client with very many connections or unacknowledged messages.",
    "Найдите клиента с очень большим числом соединений или неподтверждённых сообщений."}},
  {"descriptors-high", warning, AlertTimes{1min, 5min},
   {"Open files are near the limit", "Открытых файлов почти максимум"},
   {"Close the connections of the client that leaks them, or raise the limit.",
    "Закройте соединения клиента, который их не освобождает, или поднимите предел."}},
  {"trace-failing", critical, AlertTimes{1min, 1min},
   {"Journeys are not being recorded", "Пути сообщений не записываются"},
   {"Check the space and the rights where the trace is written.",
    "Проверьте место и права там, куда пишется трассировка."}},
  {"trace-settings-broken", warning, AlertTimes{1min, 0s},
   {"The trace settings are broken", "Ошибка в настройках трассировки"},
   {"Correct the file. The last good settings stay in force.",
    "Исправьте файл. Пока действуют последние верные настройки."}},
  {"receiver-failing", warning, AlertTimes{5min, 1min},
   {"Alerts do not reach a receiver", "Оповещения не доходят до получателя"},
   {"Read the cause, correct the receiver or the bot, and send a test.",
    "Прочитайте причину, исправьте получателя или бота и отправьте проверочное сообщение."}},
  {"too-many-alerts", warning, raised,
   {"Too many alerts", "Слишком много оповещений"},
   {"New alerts are not kept. Deal with the commonest kind first.",
    "Новые оповещения не сохраняются. Начните с самого частого вида."}},
  });
  // clang-format on
  return kinds;
}

const AlertKind* find_alert_kind(Bytes name) {
  const auto found = std::ranges::find(alert_kinds(), name, &AlertKind::name);
  return found != alert_kinds().end() ? &*found : nullptr;
}

AlertKind alert_kind(Bytes name) {
  const AlertKind* known = find_alert_kind(name);
  return known != nullptr ? *known
                          : AlertKind{name, AlertKind::Severity::warning, {}, {name, name}, {}};
}

Result<> check_alert_kind(Bytes name) {
  if (find_alert_kind(name) != nullptr) {
    return {};
  }
  std::vector<Bytes> names;
  std::ranges::transform(alert_kinds(), std::back_inserter(names), &AlertKind::name);
  return fail(Errc::malformed, "there is no such kind of alert; the nearest is '{}'",
              nearest(name, names));
}

std::string help_for(Bytes kind) {
  return fmt::format("docs/alerts.md#{}", kind);
}

}  // namespace waybill::definitions
