import { type ClipboardEvent, type KeyboardEvent, useEffect, useEffectEvent, useRef, useState } from 'react'
import type { McpPrompt } from '../../../shared/mcp.ts'
import type { QueuedMessage, Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/calls.ts'
import { runCommand } from '../../state/commands.ts'
import { COMPOSER_ID } from '../../state/view.ts'
import { isComposing } from '../../ui/keyboard.tsx'
import { textFile } from './attaching.ts'
import { draftOf, isHuge, setDraft, useDraft } from './drafts.ts'
import { LIST_ID, type Option, optionId, OptionList, PromptDialog, useOptions } from './options.tsx'
import { Recall } from './recall.ts'
import { mentionOf, skillRequest, type Trigger, triggerAt } from './syntax.ts'

/** More than enough to fill the box at its tallest. */
const MIRRORED_CHARS = 5000

function placeholderOf({ state, checking, planning }: Thread): string {
  if (checking) return 'Describe what comes next. Sending it cancels the checks.'
  if (state === 'running') return 'Steer this turn (Enter), or queue what comes next (Alt+Enter)'
  if (planning) return 'Describe a task to plan. Nothing changes until you approve the plan.'
  return 'Describe a task. @ finds files, / lists commands.'
}

/** Office programs put a picture of the copied text beside it, and then the text is what was meant. */
function filesIn({ clipboardData: clipboard }: ClipboardEvent): File[] {
  const text = clipboard.getData('text/plain')
  if (clipboard.files.length > 0 && !(text && clipboard.types.includes('text/html'))) return [...clipboard.files]
  return isHuge(text) ? [textFile('pasted.txt', text)] : []
}

interface Props {
  thread: Thread
  onSend: (when: QueuedMessage['when']) => void
  onFiles: (files: File[]) => void
  /** Runs an action whose failure the composer shows. */
  run: (action: () => Promise<unknown>) => void
}

/** All that a keystroke renders. A textarea may not have the role of a combobox, so it takes only its attributes. */
export function MessageBox({ thread, onSend, onFiles, run }: Props) {
  const { id: threadId } = thread
  const text = useDraft(threadId, (draft) => draft.text)
  const box = useRef<HTMLTextAreaElement>(null)
  // Only typing opens the list: a text that was recalled or restored keeps its arrow keys.
  const [typed, setTyped] = useState<{ text: string; caret: number; pointed: number } | null>(null)
  const [asking, setAsking] = useState<McpPrompt | null>(null)
  const trigger = typed?.text === text ? triggerAt(text, typed.caret) : null
  const list = useOptions(thread, trigger)
  const active = Math.min(typed?.pointed ?? 0, list.options.length - 1)
  const [recall] = useState(() => new Recall(threadId))
  /** An Enter or Tab that was quicker than the list. */
  const early = useRef<{ key: string; when: QueuedMessage['when'] } | null>(null)

  const point = (pointed: number) => setTyped((now) => now && (now.pointed === pointed ? now : { ...now, pointed }))

  function replace({ start, end }: Trigger, inserted: string): void {
    box.current?.setSelectionRange(start, end)
    // The only way to edit that the user can undo.
    document.execCommand(inserted ? 'insertText' : 'delete', false, inserted)
  }

  async function insertPrompt({ server, name }: McpPrompt, values: Record<string, string>): Promise<void> {
    const filled = await call('mcp/prompt', { threadId, server, name, arguments: values })
    setDraft(threadId, [filled, draftOf(threadId).text.trim()].filter(Boolean).join('\n\n'))
  }

  function pick(option: Option): void {
    if (!trigger) return
    if (option.kind === 'file') return replace(trigger, `${mentionOf(option.path)} `)
    if (option.kind === 'skill') return replace(trigger, `${skillRequest(option.name)} `)
    replace(trigger, '')
    if (option.kind === 'compact') run(() => call('thread/compact', { threadId }))
    else if (option.kind === 'command') runCommand(option.id)
    else if (option.prompt.arguments.length > 0) setAsking(option.prompt)
    else run(() => insertPrompt(option.prompt, {}))
  }

  function confirm(key: string, when: QueuedMessage['when']): void {
    const option = list.options[active]
    early.current = list.waiting ? { key, when } : null
    if (list.waiting) return
    if (option && trigger?.sign === '/' && key === 'Tab') replace(trigger, `/${option.name}`)
    else if (option) pick(option)
    else if (key === 'Enter') onSend(when)
  }

  const catchUp = useEffectEvent(() => early.current && confirm(early.current.key, early.current.when))
  useEffect(() => {
    // Outside React's own work, where the edit's input event could not render.
    if (!list.waiting) queueMicrotask(() => catchUp())
  }, [list.waiting])

  function close(): void {
    early.current = null
    setTyped(null)
  }

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    if (isComposing(event) || event.shiftKey) return
    const { key } = event
    const count = list.options.length
    const modified = event.altKey || event.ctrlKey || event.metaKey
    if (key === 'Enter' || (key === 'Tab' && !modified && (count > 0 || list.waiting))) {
      event.preventDefault()
      confirm(key, event.altKey ? 'next' : 'steer')
    } else if (key === 'Escape' && trigger) {
      event.preventDefault()
      close()
    } else if ((key === 'ArrowDown' || key === 'ArrowUp') && !modified && count > 0) {
      event.preventDefault()
      point((active + (key === 'ArrowDown' ? 1 : count - 1)) % count)
    } else recall.onKeyDown(event)
  }

  function onPaste(event: ClipboardEvent): void {
    const files = filesIn(event)
    if (files.length === 0) return
    event.preventDefault()
    onFiles(files)
  }

  return (
    <div
      className="composer-text message-text grid"
      data-mirror={text.slice(0, MIRRORED_CHARS) || placeholderOf(thread)}
    >
      <textarea
        ref={box}
        id={COMPOSER_ID}
        className="bare"
        rows={2}
        aria-label="Message"
        aria-autocomplete="list"
        aria-haspopup="listbox"
        aria-controls={active >= 0 ? LIST_ID : undefined}
        aria-activedescendant={active >= 0 ? optionId(active) : undefined}
        placeholder={placeholderOf(thread)}
        value={text}
        onChange={({ target: { value, selectionEnd } }) => {
          early.current = null
          setDraft(threadId, value)
          setTyped({ text: value, caret: selectionEnd, pointed: 0 })
        }}
        onSelect={({ currentTarget: { value, selectionEnd } }) =>
          setTyped((now) => (now?.text === value && now.caret === selectionEnd ? now : null))
        }
        onBlur={close}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
      />
      {trigger && <OptionList {...list} sign={trigger.sign} active={active} onPoint={point} onPick={pick} />}
      {asking && (
        <PromptDialog
          prompt={asking}
          onFilled={(values) => insertPrompt(asking, values)}
          onClose={() => setAsking(null)}
        />
      )}
    </div>
  )
}
