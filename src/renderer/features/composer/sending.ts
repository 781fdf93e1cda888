import type { QueuedMessage, Thread } from '../../../shared/threads.ts'
import { call, checkSize } from '../../connection/calls.ts'
import { clearComments, withComments } from '../review/index.ts'
import { startTurn } from '../worktrees/index.ts'
import { uploadsDone } from './attaching.ts'
import { detach, draftOf, removeSent } from './drafts.ts'
import { changeMode } from './Pickers.tsx'
import { skillRequest, slashIn } from './syntax.ts'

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

/** Resolves to false if the user thought better of it. */
async function obey(thread: Thread, text: string, when: QueuedMessage['when']): Promise<boolean> {
  const { name, rest = '' } = slashIn(text) ?? {}
  if (name === 'compact' && rest === '') await call('thread/compact', { threadId: thread.id })
  else if (name === 'plan' && rest !== '' && when === 'next' && thread.state === 'running')
    await deliver(thread, rest, 'plan')
  else if (name === 'plan') {
    if (!(await changeMode(thread, { planning: rest !== '' || !thread.planning }))) return false
    if (rest !== '') await deliver(thread, rest, when)
  } else {
    const { skills } = name ? await call('skill/list', { threadId: thread.id }) : { skills: [] }
    const skill = skills.find((each) => each.name === name)
    await deliver(thread, skill ? `${skillRequest(skill.name)} ${rest}`.trimEnd() : text, when)
  }
  return true
}

/** The draft stays as it is until the engine has stored the message. */
export async function sendDraft(thread: Thread, when: QueuedMessage['when']): Promise<void> {
  const { text } = draftOf(thread.id)
  if (await obey(thread, text, when)) removeSent(thread.id, text)
}
