import type { QueuedMessage, Thread } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { clearComments, withComments } from '../review/comments.ts'
import { startTurn } from '../worktrees/start.ts'
import { detach, draftOf, removeSent } from './drafts.ts'
import { checkSize } from './size.ts'
import { skillRequest, slashIn } from './syntax.ts'
import { uploadsDone } from './uploads.ts'

export const setPlanning = ({ id: threadId }: Thread, planning: boolean) =>
  call('thread/update', { threadId, planning })

async function deliver(thread: Thread, written: string, when: QueuedMessage['when']): Promise<void> {
  const { id: threadId } = thread
  await uploadsDone(threadId)
  const attachments = draftOf(threadId).attachments.map(({ id }) => id)
  const message = { text: withComments(threadId, written), attachments }
  checkSize(message.text)
  await (thread.state === 'running' ? call('queue/add', { ...message, threadId, when }) : startTurn(thread, message))
  clearComments(threadId)
  detach(threadId, attachments)
}

async function obey(thread: Thread, text: string, when: QueuedMessage['when']): Promise<void> {
  const slash = slashIn(text)
  if (!slash) return deliver(thread, text, when)
  const { name, rest } = slash
  if (name === 'compact' && rest === '') return call('thread/compact', { threadId: thread.id })
  if (name === 'plan') {
    await setPlanning(thread, rest !== '' || !thread.planning)
    return rest === '' ? undefined : deliver(thread, rest, when)
  }
  const { skills } = await call('skill/list', { threadId: thread.id })
  const isSkill = skills.some((skill) => skill.name === name)
  return deliver(thread, isSkill ? `${skillRequest(name)} ${rest}`.trimEnd() : text, when)
}

/** The draft stays as it is until the engine has stored the message. */
export async function sendDraft(thread: Thread, when: QueuedMessage['when']): Promise<void> {
  const { text } = draftOf(thread.id)
  await obey(thread, text, when)
  removeSent(thread.id, text)
}
