// A name that is in a request's path has no JSON pointer, so the broker's refusal names no field.
import { ApiError, toApiError } from "../../lib/api";

/** For a `catch`: points such a refusal at the first field whose name it quotes. */
export function blameNames(names: Record<string, string>) {
  return (thrown: unknown): never => {
    const { status, message, field, code } = toApiError(thrown);
    const quoted = Object.entries(names).find(([, name]) => message.includes(`'${name}'`));
    throw new ApiError(status, message, field ?? quoted?.[0], code);
  };
}
