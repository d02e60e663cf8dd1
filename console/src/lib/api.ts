// Calls to the HTTP API. A path starts after /api, as in "/queues".
import { words } from "./i18n";
import { type Query, withQuery } from "./url";

const t = words({
  unreachable: ["The server does not answer.", "Сервер не отвечает."],
  dots: [
    "A browser cannot reach what is named “.” or “..”. Use the command line.",
    "Из браузера нельзя обратиться к объекту с именем «.» или «..». Используйте командную строку.",
  ],
});

export class ApiError extends Error {
  constructor(
    /** 0 if no answer came. */
    readonly status: number,
    reason: string,
    /** A JSON pointer to the value at fault in the request's body. */
    readonly field?: string,
    /** The answer's `error`, such as "bad_request". */
    readonly code?: string,
  ) {
    super(reason);
  }
}

export function toApiError(error: unknown): ApiError {
  if (error instanceof ApiError) {
    return error;
  }
  return new ApiError(0, error instanceof Error ? error.message : String(error));
}

export interface CallOptions {
  query?: Query;
  /** Sent as JSON, unless it is a file. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** Reads the answer in place of JSON.parse. */
  parse?: (text: string) => unknown;
}

export interface Answer<T> {
  data: T;
  status: number;
  etag: string | undefined;
  /** The parts of a cluster that did not answer, such as "journal 3" or "node hub-2". */
  silent: string[];
}

/** A page of a list, as the API gives it. */
export interface Paged<Row> {
  items: Row[];
  page: number;
  page_count: number;
  filtered_count: number;
  total_count: number;
}

/** Set by the session, which itself is built on this module. */
export const credentials = { csrf: "", secret: "", onRefused: () => {} };

async function failure(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => ({}))) as Partial<Record<string, string>>;
  const reason = body.reason ?? body.text ?? `${response.status} ${response.statusText}`;
  return new ApiError(response.status, reason, body.field, body.error);
}

/** Any request to this server, with the session's login. It throws an ApiError unless 2xx. */
export async function request(method: string, url: string, options: CallOptions = {}) {
  const { query, body, headers, signal } = options;
  // The browser would fold such a name away, and call another path.
  if (/^[^?]*\/\.\.?(?:[/?]|$)/.test(url)) {
    throw new ApiError(400, t.dots);
  }
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(withQuery(url, query), {
    method,
    signal,
    cache: "no-store",
    body: isJson ? JSON.stringify(body) : body,
    headers: {
      "X-Waybill-CSRF": credentials.csrf,
      ...(credentials.secret && { "X-Waybill-Session": credentials.secret }),
      ...(isJson && { "Content-Type": "application/json" }),
      ...headers,
    },
  }).catch(() => {
    throw new ApiError(0, t.unreachable);
  });
  if (response.status === 401 && url !== "api/session") {
    credentials.onRefused();
  }
  if (!response.ok) {
    throw await failure(response);
  }
  return response;
}

/** A call whose status or ETag matters. */
export async function call<T>(method: string, path: string, options?: CallOptions) {
  // Relative, so that a proxy can serve the console under a prefix.
  const response = await request(method, `api${path}`, options);
  const text = await response.text();
  const answer: Answer<T> = {
    data: (text ? (options?.parse ?? JSON.parse)(text) : undefined) as T,
    status: response.status,
    etag: response.headers.get("ETag") ?? undefined,
    silent: response.headers.get("Waybill-Incomplete")?.split(", ") ?? [],
  };
  return answer;
}

const data = async <T>(method: string, path: string, options?: CallOptions) =>
  (await call<T>(method, path, options)).data;

export const api = {
  get: <T>(path: string, query?: Query) => data<T>("GET", path, { query }),
  post: <T = void>(path: string, body: unknown = {}, options?: CallOptions) =>
    data<T>("POST", path, { ...options, body }),
  put: <T = void>(path: string, body: unknown, options?: CallOptions) =>
    data<T>("PUT", path, { ...options, body }),
  delete: <T = void>(path: string, options?: CallOptions) => data<T>("DELETE", path, options),
};
