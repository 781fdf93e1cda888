import { type ContextPart, ContextSection } from '../../../shared/context.ts'

export const sectionLooks: Record<ContextSection, { name: string; colour: string }> = {
  instructions: { name: 'Instructions', colour: 'var(--violet)' },
  tools: { name: 'Tools', colour: 'var(--teal)' },
  permissions: { name: 'Permissions', colour: 'var(--warn)' },
  user_instructions: { name: 'Your instructions', colour: 'var(--text)' },
  project_instructions: { name: 'AGENTS.md', colour: 'var(--bad)' },
  notes: { name: 'Notes', colour: 'var(--line-strong)' },
  environment: { name: 'Environment', colour: 'var(--line-strong)' },
  history: { name: 'History', colour: 'var(--accent)' },
}

/** `place` is the part's index in the request. */
export type PlacedPart = ContextPart & { place: number }

export const tokensIn = (parts: ContextPart[]) => parts.reduce((sum, { tokens }) => sum + tokens, 0)

/** The sections that the request has. A later change of permissions, say, joins the first. */
export function sectionsOf(parts: ContextPart[]): { section: ContextSection; parts: PlacedPart[] }[] {
  const placed = parts.map((part, place) => ({ ...part, place }))
  return ContextSection.options
    .map((section) => ({ section, parts: placed.filter((part) => part.section === section) }))
    .filter((group) => group.parts.length > 0)
}

/** Neighbours of one section as one stretch, in the order of the request, which is the order that is cached. */
export function stretchesOf(parts: ContextPart[]): { section: ContextSection; tokens: number }[] {
  const stretches: ReturnType<typeof stretchesOf> = []
  for (const { section, tokens } of parts) {
    const last = stretches.at(-1)
    if (last?.section === section) last.tokens += tokens
    else stretches.push({ section, tokens })
  }
  return stretches
}
