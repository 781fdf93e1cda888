import type * as z from 'zod'
import { create } from 'zustand'
import type { DraftKey, DraftKind } from '../../shared/drafts.ts'
import { showFailure, call, callQuietly } from '../connection/calls.ts'
import { useConnection } from '../connection/engine.ts'
import { keepInBrowser, waitingInBrowser } from './keptInBrowser.ts'

type Texts = Partial<Record<DraftKey, string | null>>

const useTexts = create<Texts | null>(() => null)
/** The changes that the engine has not confirmed. */
const unsaved = new Map<DraftKey, string | null>()

export const useKeptLoaded = () => useTexts((texts) => texts !== null)

/** Something that the user has typed and not yet used. The engine keeps it, and erases it with its thread. */
export const useKept = (key: DraftKey) => useTexts((texts) => texts?.[key] ?? null)
export const kept = (key: DraftKey) => useTexts.getState()?.[key] ?? null

async function save(key: DraftKey, text: string | null): Promise<void> {
  unsaved.set(key, text)
  const { ok } = await callQuietly('draft/save', { key, text })
  if (unsaved.get(key) !== text) return
  keepInBrowser(localStorage, key, ok ? null : text)
  if (ok) unsaved.delete(key)
}

/** Null removes it. */
export function setKept(key: DraftKey, text: string | null): void {
  if (text === kept(key)) return
  useTexts.setState({ [key]: text })
  void save(key, text)
}

/** The same for values, which are kept as JSON. `none` stands for a missing one. */
export function keptValues<Value>(kind: DraftKind, schema: z.ZodType<Value>, none: Value) {
  // So that a value's parts keep their identity, and a keystroke renders only what it changed.
  const parsed = new Map<string, { text: string; value: Value }>()

  function get(id: string): Value {
    const text = kept(`${kind}:${id}`)
    if (text === null) return none
    if (parsed.get(id)?.text !== text) parsed.set(id, { text, value: schema.safeParse(JSON.parse(text)).data ?? none })
    return parsed.get(id)?.value ?? none
  }

  function set(id: string, value: Value): void {
    const text = JSON.stringify(value)
    parsed.set(id, { text, value })
    setKept(`${kind}:${id}`, text === JSON.stringify(none) ? null : text)
  }

  return {
    get,
    set,
    update: (id: string, change: (value: Value) => Value) => set(id, change(get(id))),
    useValue: (id: string) => useTexts(() => get(id)),
    usePart: <Part>(id: string, select: (value: Value) => Part) => useTexts(() => select(get(id))),
  }
}

/** The list with this entry in place of the one with its id, or else at the end. */
export function withOne<Entry extends { id: string }>(list: Entry[], entry: Entry): Entry[] {
  const at = list.findIndex(({ id }) => id === entry.id)
  return at < 0 ? [...list, entry] : list.with(at, entry)
}

async function load(): Promise<void> {
  if (useConnection.getState() !== 'open') return
  for (const [key, text] of new Map([...waitingInBrowser(localStorage), ...unsaved])) void save(key, text)
  try {
    const drafts = await call('draft/list', {})
    useTexts.setState(Object.fromEntries([...drafts.map(({ key, text }) => [key, text]), ...unsaved]), true)
  } finally {
    useTexts.setState({})
  }
}

/** Reads again whenever another tab may have written: the user has to come back to this one before typing in it. */
export function followKept(): void {
  const refresh = () => showFailure(load())
  useConnection.subscribe(refresh)
  addEventListener('focus', refresh)
  refresh()
}
