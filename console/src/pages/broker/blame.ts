// A name that is in a request's path has no JSON pointer, so the broker's refusal names no field.
import { ApiError, toApiError } from "../../lib/api";

/** For a `catch`: points a refusal that quotes the name at the name's field. */
export function blameName(name: string, pointer: string) {
  return (thrown: unknown): never => {
    const { status, message, field, code } = toApiError(thrown);
    const isQuoted = message.includes(`'${name}'`);
    throw new ApiError(status, message, field ?? (isQuoted ? pointer : undefined), code);
  };
}
