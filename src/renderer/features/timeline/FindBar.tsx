import { useEffect, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { messageOf } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { call } from '../../connection/calls.ts'
import { useCommand } from '../../state/commands.ts'
import { loadBackTo, useThread, useThreadLoaded } from '../../state/threadState.ts'
import { focusComposer, useJump } from '../../state/view.ts'
import { FindField } from '../../ui/FindField.tsx'
import { formatCount } from '../../ui/format.ts'
import { Problem, Spinner } from '../../ui/Status.tsx'
import type { Target } from './following.ts'

const PAUSE_MS = 150
const LONGEST_QUERY = 200

type Finding = ReturnType<typeof useFinding>

/** A search of the whole stored thread. `wanted` is the match to show, and `target` the same once it is loaded. */
export function useFinding(threadId: ThreadId) {
  const [query, setQuery] = useState<string | null>(null)
  const [found, setFound] = useState<{ text: string; positions: number[] } | null>(null)
  const [wanted, setWanted] = useState<Target | null>(null)
  const [target, setTarget] = useState<Target | null>(null)
  const [problem, setProblem] = useState<string | null>(null)
  const loaded = useThreadLoaded(threadId)
  const latest = useThread(threadId, ({ items }) => items.at(-1))
  const text = query?.trim() ?? ''

  useEffect(() => {
    const take = () => {
      const jump = useJump.getState()
      if (jump?.threadId !== threadId) return
      const sought = jump.text.trim().slice(0, LONGEST_QUERY)
      useJump.setState(null, true)
      setQuery(sought)
      setWanted({ position: jump.position, text: sought })
    }
    if (!loaded) return undefined
    take()
    return useJump.subscribe(take)
  }, [threadId, loaded])

  useEffect(() => {
    if (!text) return undefined
    let current = true
    const search = async () => {
      const positions = await call('thread/find', { threadId, query: text })
      if (!current) return
      const position = positions.at(-1)
      setProblem(null)
      setFound({ text, positions })
      // New items change the count, but not the match that the user is at.
      setWanted((before) => (before?.text === text ? before : position === undefined ? null : { position, text }))
    }
    const timer = setTimeout(() => search().catch((error: unknown) => setProblem(messageOf(error))), PAUSE_MS)
    return () => {
      current = false
      clearTimeout(timer)
    }
  }, [threadId, text, latest])

  useEffect(() => {
    if (!wanted) return undefined
    const loading = new AbortController()
    loadBackTo(threadId, wanted.position, loading.signal).then(
      () => loading.signal.aborted || setTarget(wanted),
      (error: unknown) => setProblem(messageOf(error)),
    )
    return () => loading.abort()
  }, [threadId, wanted])

  const positions = found?.text === text ? found.positions : null
  const here = wanted?.text === text ? wanted.position : null

  /** To the nearest match in that direction, and round at the ends. */
  function step(towards: 'earlier' | 'later'): void {
    const position =
      towards === 'earlier'
        ? (positions?.findLast((other) => other < (here ?? Infinity)) ?? positions?.at(-1))
        : (positions?.find((other) => other > (here ?? Infinity)) ?? positions?.[0])
    if (position !== undefined) setWanted({ position, text })
  }

  function change(next: string | null): void {
    setQuery(next)
    if (!next?.trim()) setWanted(null)
  }

  const loading = wanted !== null && wanted !== target
  return { query, text, positions, here, problem, step, change, loading, target: wanted === target ? target : null }
}

/** `thread/find` gives no more. */
const MOST_MATCHES = 1000

function countOf({ positions, here }: Finding): string {
  if (!positions) return ''
  if (positions.length === 0) return 'No matches'
  const total = `${positions.length < MOST_MATCHES ? '' : 'the latest '}${formatCount(positions.length)}`
  const index = here === null ? -1 : positions.indexOf(here)
  return index < 0 ? `Beyond ${total}` : `${formatCount(index + 1)} of ${total}`
}

export function FindBar({ finding }: { finding: Finding }) {
  const { query, positions, loading, problem, step, change } = finding
  const input = useRef<HTMLInputElement>(null)

  useCommand('thread/find', () => {
    flushSync(() => change(query ?? ''))
    input.current?.focus()
    input.current?.select()
  })

  function close(): void {
    change(null)
    focusComposer()
  }

  if (query === null) return null
  return (
    <search className="find block floating raised" aria-label="Find in thread">
      <FindField
        ref={input}
        label="Find in thread"
        maxLength={LONGEST_QUERY}
        value={query}
        tally={
          <>
            {loading && <Spinner />}
            {countOf(finding)}
          </>
        }
        found={Boolean(positions?.length)}
        onChange={change}
        onStep={step}
        onClose={close}
      />
      <Problem message={problem} />
    </search>
  )
}
