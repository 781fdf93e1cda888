import type { Node } from '@vscode/tree-sitter-wasm'
import { headOf } from '../../shared/text.ts'
import { byName } from '../shell/words.ts'

const SIGNATURE_CHARS = 140
export const MOST_SYMBOLS = 10_000
const FUNCTIONS = new Set(['arrow_function', 'function_expression', 'generator_function', 'class'])
const WRAPPERS = new Set(['decorated_definition', 'template_declaration', 'export_statement'])

export interface CodeSymbol {
  name: string
  /** Its source up to its body, on one line. */
  signature: string
  /** Lines, counted from 1. */
  first: number
  last: number
  /** How many symbols are around it. */
  depth: number
}

const field = (node: Node, name: string): Node | null => node.childForFieldName(name)
const valueOf = (node: Node): Node | null => field(node, 'value') ?? field(node, 'right')
const holdsFunction = (node: Node): boolean => FUNCTIONS.has(valueOf(node)?.type ?? '')

/** In C the name lies at the bottom of nested declarators. */
function declarators(node: Node): Node[] {
  const inner = node.type === 'reference_declarator' ? node.lastNamedChild : field(node, 'declarator')
  return inner ? [inner, ...declarators(inner)] : []
}

function isNamedValue(node: Node): boolean {
  const isTopLevel = ['program', 'export_statement'].includes(node.parent?.parent?.type ?? '')
  return holdsFunction(node) || (isTopLevel && field(node, 'name')?.type === 'identifier')
}

/** The kinds of node that are symbols only sometimes. */
const CONDITIONS = byName<(node: Node, depth: number) => boolean>({
  variable_declarator: isNamedValue,
  'field_definition public_field_definition pair assignment_expression export_statement': holdsFunction,
  'assignment const_spec var_spec': (_, depth) => depth === 0,
  // In a function's body, `Lock guard(mutex)` looks the same.
  'declaration field_declaration': (node) =>
    node.parent?.type !== 'compound_statement' && declarators(node).some(({ type }) => type === 'function_declarator'),
  'class_specifier struct_specifier union_specifier enum_specifier': (node) =>
    field(node, 'body') !== null && field(node, 'name') !== null,
})

/** A keyword can have the type of the node that it begins. */
const isSymbol = (node: Node, depth: number): boolean => CONDITIONS.get(node.type)?.(node, depth) ?? node.isNamed

function nameOf(node: Node): string {
  const named = ['name', 'property', 'key', 'left'].map((name) => field(node, name)).find(Boolean)
  return (named ?? declarators(node).at(-1) ?? field(node, 'type'))?.text ?? 'default'
}

function oneLine(source: string): string {
  const text = source.replace(/\s+/g, ' ').trim()
  return text.length > SIGNATURE_CHARS ? `${headOf(text, SIGNATURE_CHARS)}…` : text
}

function signatureOf(node: Node, source: string): string {
  const value = valueOf(node)
  const body = field(node, 'body') ?? (value && (holdsFunction(node) ? field(value, 'body') : value))
  const head = source.slice(node.startIndex, Math.min(body?.startIndex ?? node.endIndex, node.startIndex + 1000))
  const start = body ? head : head.replace(/\n[^]*/, '')
  const text = node.type === 'type_definition' ? `typedef ${nameOf(node)}` : start
  return oneLine(text).replace(/ ?(=>|[={:;\\])$/, '')
}

/** In the order of the source. */
export function symbolsIn(root: Node, source: string, types: string[]): CodeSymbol[] {
  const symbols: CodeSymbol[] = []
  /** Where the symbols around the present one end. */
  const open: number[] = []
  for (const node of root.descendantsOfType(types)) {
    if (!node) continue
    while ((open.at(-1) ?? Infinity) <= node.startIndex) open.pop()
    if (!isSymbol(node, open.length)) continue
    const { parent, endPosition: end } = node
    symbols.push({
      name: oneLine(nameOf(node)),
      signature: signatureOf(node, source),
      first: (parent && WRAPPERS.has(parent.type) ? parent : node).startPosition.row + 1,
      last: end.column === 0 ? end.row : end.row + 1,
      depth: open.length,
    })
    if (symbols.length === MOST_SYMBOLS) break
    open.push(node.endIndex)
  }
  return symbols
}
