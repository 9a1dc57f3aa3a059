// Lets an ES module import the API. main.cjs does the same for require().

/** @type {import("node:module").ResolveHook} */
export function resolve(specifier, context, next) {
  const api = new URL("api.cjs", import.meta.url).href;
  return next(specifier === "roo-code-extension-api" ? api : specifier, context);
}
