// The editor of definitions. A page describes its kind with these, and shows an Editor.
export * from "./cases";
export * from "./changes";
export * from "./editor";
export { exactly, itemFrom } from "./exact";
export * from "./field";
export * from "./fields";
export * from "./json";
export * from "./kind";
export * from "./layouts";
export * from "./removal";
export * from "./repeats";
export * from "./slot";
export { kindNames } from "./words";
