import type { Node } from '@vscode/tree-sitter-wasm'
import { withSyntaxTree } from './parser.ts'
import { operatorOf, type Operator, type Part, type Script, type Shell } from './part.ts'
import { readAlternatives, readWord, wordSet, type Word } from './words.ts'

const commands = wordSet('command declaration_command unset_command')
const subshells = wordSet('subshell command_substitution process_substitution function_definition')
const wordNodes = wordSet('word command_name number string raw_string ansi_c_string concatenation')
const misreadStart = /(?<=\n)(?=\\.)|(?<=^|[\s;&|(])(?=\{[\w/.-]+,\S)/g

/** Every command that a script of any shape holds, in order. */
export async function findParts(script: Script): Promise<(Part | Script)[]> {
  // tree-sitter splits a word at a line continuation, and misreads a command that starts with a backslash or
  // with `{a,b}`. Mending those could hide a command behind a comment, so both readings count.
  const mended = script.source.replaceAll(/(?<=[^\s\\])(?:\\\n)+/g, '').replaceAll(misreadStart, "''")
  const found = await withSyntaxTree(script.source, (root) => walk(root, script))
  if (mended === script.source) return found
  const again = await withSyntaxTree(mended, (root) => walk(root, { ...script, shell: { parent: script.shell } }))
  return [...again, ...found]
}

/** `redirects` belong to the node's last command. */
type Visit = { node: Node; shell: Shell; redirects: Node[]; inCommand?: boolean }

function walk(root: Node, script: Script): (Part | Script)[] {
  const found: (Part | Script)[] = []
  let after: Operator = script.after
  let negated = false
  // A long `&&` chain nests as deep as it is long, which recursion would not survive.
  const stack: Visit[] = [{ node: root, shell: script.shell, redirects: [] }]
  for (let visit = stack.pop(); visit; visit = stack.pop()) {
    const { node, redirects } = visit
    const { type } = node
    const shell = subshells.has(type) ? { parent: visit.shell } : visit.shell
    const children = childrenOf(node)
    after = operatorOf(type) ?? after
    negated ||= type === 'negated_command'
    const last = type === '&' && found.findLast((each) => 'words' in each && each.words.length > 0)
    if (last && 'words' in last) last.background = true
    if (commands.has(type)) {
      found.push({ ...readArguments([...children, ...redirects]), after, shell, negated })
      after = ';'
      negated = false
    } else if (type === 'variable_assignment' && !visit.inCommand) {
      found.push({ words: [], variables: [readWord(node.text)], after, shell })
    } else if (type === 'ERROR') {
      for (const words of strayWords(children)) found.push({ words, after: ';', shell })
    }
    for (const source of missedSubstitutions(node, type, children)) {
      found.push({ source, after: ';', shell: { parent: shell } })
    }
    const redirected = type === 'redirected_statement'
    const passed = redirected ? [...children.slice(1), ...redirects] : redirects
    const isSequence = type === 'list' || type === 'pipeline'
    const heir = redirected || isSequence ? children.at(redirected ? 0 : -1) : undefined
    // `> file` alone, or after a loop or a group, belongs to no one command.
    const loose = redirected ? children.filter((child) => child === heir && child.type === 'file_redirect') : []
    const { outputs } = readArguments(heir || commands.has(type) ? loose : redirects)
    if (outputs) found.push({ words: [{ text: ':', literal: true }], outputs, after: ';', shell })
    for (const child of children.toReversed()) {
      const own = type === 'pipeline' ? { parent: shell } : shell
      stack.push({ node: child, shell: own, redirects: child === heir ? passed : [], inCommand: commands.has(type) })
    }
  }
  return found
}

const childrenOf = (node: Node): Node[] => node.children.filter((child) => child !== null)
const field = (node: Node, name: string): Node[] => node.childrenForFieldName(name).filter((child) => child !== null)

/** The grammar files the arguments that follow a redirect under that redirect. */
function readArguments(nodes: Node[]): Pick<Part, 'words' | 'variables' | 'input' | 'outputs'> {
  const sources: string[] = []
  let input: string | undefined
  const outputs: Word[] = []
  const variables: Word[] = []
  let end = -1
  const add = (node: Node): void => {
    const { type } = node
    if (type === 'file_redirect') {
      const closes = childrenOf(node).some((child) => child.type.endsWith('&-'))
      const [target] = field(node, 'destination')
      if (target && childrenOf(node).some((child) => /^&?>[>|]?$/.test(child.type))) outputs.push(readWord(target.text))
      for (const argument of field(node, 'destination').slice(closes ? 0 : 1)) add(argument)
    } else if (type === 'heredoc_redirect') {
      input = childrenOf(node).find((child) => child.type === 'heredoc_body')?.text
      for (const argument of [...field(node, 'argument'), ...field(node, 'redirect')]) add(argument)
    } else if (type === 'herestring_redirect') {
      input = readWord(node.lastChild?.text ?? '').text
    } else if (type === 'variable_assignment' && sources.length === 0) {
      variables.push(readWord(node.text))
    } else if (type !== 'comment') {
      sources.push((node.startIndex === end ? (sources.pop() ?? '') : '') + node.text)
      end = node.endIndex
    }
  }
  for (const node of nodes) add(node)
  return { words: sources.flatMap(readAlternatives), variables, input, ...(outputs.length > 0 && { outputs }) }
}

/** What tree-sitter cannot parse, bash may still run. */
function strayWords(children: Node[]): Part['words'][] {
  const runs: Part['words'][] = [[]]
  for (const child of children) {
    if (wordNodes.has(child.type)) runs.at(-1)?.push(readWord(child.text))
    else runs.push([])
  }
  return runs.filter((run) => run.length > 0)
}

/** tree-sitter leaves nested backticks as text, and substitutions in some here-documents and `${...}` forms. */
function missedSubstitutions(node: Node, type: string, children: Node[]): string[] {
  let text = ''
  if (type === 'word' || type === 'regex') text = node.text
  else if (type === 'command_substitution' && children[0]?.type === '`' && node.text.includes('\\')) text = node.text
  else if (type === 'heredoc_redirect') {
    const textOf = (wanted: string) => children.find((child) => child.type === wanted)?.text ?? ''
    if (!/['"\\]/.test(textOf('heredoc_start'))) text = textOf('heredoc_body')
  }
  return [...text.matchAll(/\\.|`((?:[^`\\]|\\.)*)`|\$\(([^()]*)\)/gs)].flatMap(
    ([, backticked, bracketed]) => backticked?.replaceAll(/\\([`$\\])/g, '$1') ?? bracketed ?? [],
  )
}
