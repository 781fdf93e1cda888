import type { ExtraProps } from 'react-markdown'
import { fileLinesIn } from './fileLines.ts'

type Nodes = NonNullable<ExtraProps['node']>['children']

function linked(value: string): Nodes {
  const nodes: Nodes = []
  let from = 0
  for (const { path, line, start, end } of fileLinesIn(value)) {
    const children: Nodes = [{ type: 'text', value: value.slice(start, end) }]
    nodes.push({ type: 'text', value: value.slice(from, start) })
    nodes.push({ type: 'element', tagName: 'a', properties: { href: `${path}:${line}` }, children })
    from = end
  }
  return [...nodes, { type: 'text', value: value.slice(from) }]
}

/** A rehype transformer that makes a link of each `path:line`. */
export function linkFileLines(parent: { children: Nodes }): void {
  parent.children = parent.children.flatMap((node) => {
    if (node.type === 'text') return linked(node.value)
    if (node.type === 'element' && node.tagName !== 'a') linkFileLines(node)
    return [node]
  })
}
