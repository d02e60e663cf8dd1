// The fields of an HTTP service that the bus calls, which most connectors have too.
import {
  type Case,
  type Fields,
  keyed,
  number,
  oneOf,
  pairs,
  secret,
  text,
  within,
  more,
} from "../../editor";
import { words } from "../../lib/i18n";
import { shared } from "./words";

const t = words({
  login: ["Login", "Вход"],
  none: ["None", "Без входа"],
  basic: ["User and password", "Имя и пароль"],
  loginUser: ["Login name", "Имя для входа"],
  token: ["Token", "Токен"],
  tokenUrl: ["URL for tokens", "URL выдачи токенов"],
  clientId: ["Client id", "Идентификатор клиента"],
  clientSecret: ["Client secret", "Секрет клиента"],
  scope: ["Scope", "Область доступа"],
  least: ["Calls at once, at least", "Вызовов сразу, не менее"],
  most: ["Calls at once, at most", "Вызовов сразу, не более"],
  rate: ["Rate limit", "Предел частоты"],
  rateHint: ["Calls a second, or such as 600/m", "Вызовов в секунду или, например, 600/m"],
  headers: ["Headers of every call", "Заголовки каждого вызова"],
  headersHint: [
    "Their values are secrets. “(hidden)” keeps the stored one.",
    "Значения секретны. «(hidden)» оставляет сохранённое.",
  ],
  addHeader: ["Add a header", "Добавить заголовок"],
  certificate: ["Client certificate (PEM)", "Сертификат клиента (PEM)"],
  key: ["Its private key (PEM)", "Его закрытый ключ (PEM)"],
  connection: ["Connection settings", "Настройки соединения"],
});

export const timeout = () => text("timeout", shared.timeout, { usual: "2m" });

/** `most` is the connector's default. */
export const pace = (most: string): Fields => [
  within("consumers", [
    number("min", t.least, { usual: "1" }),
    number("max", t.most, { usual: most }),
  ]),
  text("rate", t.rate, { hint: t.rateHint, placeholder: shared.noLimit }),
];

const pem = { rows: 3, wide: true };

const tls = () =>
  within("tls", [
    text("ca", shared.authorities, pem),
    text("certificate", t.certificate, pem),
    secret("key", t.key, pem),
  ]);

function login(...further: Case[]) {
  const basic = keyed("basic", t.basic, [
    text("user", t.loginUser, { required: true }),
    secret("password", shared.password),
  ]);
  return within("auth", [oneOf(t.login, [{ label: t.none, fresh: {} }, basic, ...further])]);
}

const url = (placeholder: string) =>
  text("url", "URL", { placeholder, required: true, wide: true });

/** `own` are the keys that a connector adds. */
export function endpoint(
  own: Fields = [],
  example = "https://erp.example/hs/bus/messages",
): Fields {
  const bearer = { label: t.token, fresh: { bearer: "" }, fields: [secret("bearer", t.token)] };
  const oauth2 = keyed("oauth2", "OAuth 2", [
    text("token_url", t.tokenUrl, { required: true }),
    text("client_id", t.clientId, { required: true }),
    secret("client_secret", t.clientSecret),
    text("scope", t.scope),
  ]);
  const headers = pairs("headers", t.headers, { hint: t.headersHint, addLabel: t.addHeader });
  return [
    url(example),
    login(bearer, oauth2),
    ...own,
    more([timeout(), ...pace("8"), headers, tls()], t.connection),
  ];
}

/** The same for a server that does not speak HTTP. `rare` go with the connection's settings. */
export function server(example: string, own: Fields, rare: Fields): Fields {
  return [url(example), login(), ...own, more([timeout(), ...rare, tls()], t.connection)];
}
