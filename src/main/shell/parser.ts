import { createRequire } from 'node:module'
import { setFlagsFromString } from 'node:v8'
import type * as TreeSitter from '@vscode/tree-sitter-wasm'
import { Refusal } from '../../shared/errors.ts'

const longestParseMs = 2000

let loading: Promise<TreeSitter.Parser> | undefined

/** Each thread has WebAssembly of its own, so a worker's parser cannot break the shell's. */
export async function loadParser(grammar: string): Promise<TreeSitter.Parser> {
  // Optimising a grammar's huge lexer costs V8 half a gigabyte and a second or two, which exit waits for.
  setFlagsFromString('--no-wasm-dynamic-tiering')
  setFlagsFromString('--no-wasm-tier-up')
  const require = createRequire(import.meta.url)
  const { Language, Parser }: typeof TreeSitter = require('@vscode/tree-sitter-wasm')
  await Parser.init()
  const language = await Language.load(require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`))
  return new Parser().setLanguage(language)
}

/** The tree lives in WebAssembly memory, and only for as long as `read` runs. */
export async function withSyntaxTree<T>(source: string, read: (root: TreeSitter.Node) => T): Promise<T> {
  const parser = await (loading ??= loadParser('bash'))
  const deadline = performance.now() + longestParseMs
  const tree = parser.parse(source, null, { progressCallback: () => performance.now() > deadline })
  if (!tree) {
    parser.reset()
    throw new Refusal('The command is too tangled to check. Split it up, or put it in a script file.')
  }
  try {
    return read(tree.rootNode)
  } finally {
    tree.delete()
  }
}
