// Prints the names and types of VS Code's stable API, as the stand-in for the editor needs them.
// usage: node scripts/vscode-surface.cjs > conformance/plugwire/adapters/vscode/surface.json
// surface.cjs, beside that file, explains the notation.
"use strict";

const fs = require("node:fs");
const ts = require("typescript");

const FILE = require.resolve("@types/vscode/index.d.ts");
const PLAIN = new Map([
  [ts.SyntaxKind.VoidKeyword, "void"],
  [ts.SyntaxKind.StringKeyword, "string"],
  [ts.SyntaxKind.NumberKeyword, "number"],
  [ts.SyntaxKind.BooleanKeyword, "boolean"],
  [ts.SyntaxKind.ArrayType, "list"],
]);
const LISTS = ["Array", "ReadonlyArray", "AsyncIterable"];

const source = ts.createSourceFile(FILE, fs.readFileSync(FILE, "utf8"), ts.ScriptTarget.Latest);
const root = /** @type {any} */ (source.statements.find(ts.isModuleDeclaration));
/** @type {Map<string, any>} */
const declared = new Map(
  root.body.statements.map((/** @type {any} */ each) => [each.name?.text ?? "", each]),
);
/** @type {Record<string, Record<string, any>>} */
const surface = { enums: {}, classes: {}, shapes: {} };

/** @type {(node: any, flag: ts.ModifierFlags) => boolean} */
const has = (node, flag) => (ts.getCombinedModifierFlags(node) & flag) !== 0;

/** @type {(node: any) => string} */
const parametersOf = (node) =>
  node.parameters.map((/** @type {any} */ each) => each.name.text).join();

/**
 * @param {any} node
 * @param {string} place Names a type that has no name of its own.
 * @returns {string}
 */
function typeOf(node, place) {
  if (ts.isTypeOperatorNode(node) || ts.isParenthesizedTypeNode(node)) {
    return typeOf(node.type, place);
  }
  if (ts.isUnionTypeNode(node)) {
    const isOptional = node.types.some((each) => each.kind === ts.SyntaxKind.UndefinedKeyword);
    return isOptional ? "undefined" : typeOf(node.types[0], place);
  }
  if (ts.isIntersectionTypeNode(node)) {
    return typeOf(node.types[0], place);
  }
  if (ts.isFunctionTypeNode(node)) {
    return `(${parametersOf(node)}) ${typeOf(node.type, place)}`;
  }
  if (ts.isTypeLiteralNode(node)) {
    surface.shapes[place] = membersOf(node.members, place);
    return place;
  }
  return ts.isTypeReferenceNode(node) ? referenceTo(node, place) : (PLAIN.get(node.kind) ?? "any");
}

/** @type {(node: any, place: string) => string} */
function referenceTo(node, place) {
  const name = node.typeName.text;
  const target = declared.get(name);
  if (name === "Thenable") {
    return `promise ${typeOf(node.typeArguments[0], place)}`;
  }
  if (name === "Event" || LISTS.includes(name)) {
    return name === "Event" ? "event" : "list";
  }
  if (!target || ts.isTypeAliasDeclaration(target)) {
    return target ? typeOf(target.type, name) : "any";
  }
  if (ts.isInterfaceDeclaration(target) && !surface.shapes[name]) {
    Object.assign((surface.shapes[name] = {}), membersOf(inherited(target), name));
  }
  return name;
}

/** @type {(node: any) => any} */
const parentOf = (node) => declared.get(node.heritageClauses?.[0].types[0].expression.text);

/** @type {(node: any) => any[]} */
const inherited = (node) => (node ? [...node.members, ...inherited(parentOf(node))] : []);

/**
 * Of a function's overloads, the first counts.
 * @param {readonly any[]} nodes
 * @param {string} owner
 */
function membersOf(nodes, owner) {
  /** @type {Record<string, string>} */
  const members = {};
  for (const node of nodes.filter((each) => each.name?.text && each.type)) {
    const place = `${owner}.${node.name.text}`;
    const call = node.parameters ? `(${parametersOf(node)}) ` : "";
    members[node.name.text] ??= node.questionToken ? "undefined" : call + typeOf(node.type, place);
  }
  return members;
}

/** @type {(node: any) => any[]} */
const contentsOf = (node) =>
  node.body.statements.flatMap(
    (/** @type {any} */ each) =>
      each.declarationList?.declarations ?? (each.parameters ? each : []),
  );

/** @param {ts.ClassDeclaration} node */
function classOf(node) {
  const name = String(node.name?.text);
  const isStatic = (/** @type {any} */ each) => has(each, ts.ModifierFlags.Static);
  const constructor = node.members.find(ts.isConstructorDeclaration);
  const parent = parentOf(node);
  const own = node.members.filter((each) => !isStatic(each));
  return {
    extends: parent && ts.isClassDeclaration(parent) ? parent.name?.text : undefined,
    parameters: constructor ? parametersOf(constructor) : "",
    statics: membersOf(node.members.filter(isStatic), name),
    members: membersOf(own, name),
  };
}

surface.shapes.vscode = membersOf(contentsOf(root), "vscode");
for (const [name, node] of declared) {
  if (ts.isEnumDeclaration(node)) {
    const values = node.members.map((each) => [
      each.name.getText(source),
      JSON.parse(String(each.initializer?.getText(source)).replaceAll("'", '"')),
    ]);
    surface.enums[name] = Object.fromEntries(values);
  } else if (ts.isClassDeclaration(node)) {
    surface.classes[name] = classOf(node);
  } else if (ts.isModuleDeclaration(node)) {
    surface.shapes[name] = membersOf(contentsOf(node), name);
    surface.shapes.vscode[name] = name;
  }
}

for (const name of ["Extension", "ExtensionContext", "LogOutputChannel"]) {
  referenceTo({ typeName: { text: name } }, name);
}

const tables = Object.entries(surface).map(([kind, table]) => {
  const rows = Object.keys(table)
    .sort()
    .map((name) => `"${name}": ${JSON.stringify(table[name])}`);
  return `"${kind}": {\n${rows.join(",\n")}\n}`;
});
const { version } = require("@types/vscode/package.json");
console.log(`{\n"version": "${version}",\n${tables.join(",\n")}\n}`);
