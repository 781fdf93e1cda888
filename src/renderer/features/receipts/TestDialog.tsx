import { Check, ChevronRight, CircleDashed, CircleQuestionMark, X } from 'lucide-react'
import { useState } from 'react'
import { create } from 'zustand'
import type { Side, TestEntry, TestGroup, TestRun } from '../../../shared/evidence.ts'
import type { RunId, ThreadId, TurnId } from '../../../shared/ids.ts'
import type { ChangedFile } from '../../../shared/review.ts'
import { call, useAction, useCall } from '../../connection/calls.ts'
import { useThread } from '../../state/threadState.ts'
import { Button } from '../../ui/Button.tsx'
import { Literal, ScrollBox } from '../../ui/Literal.tsx'
import { Actions, Modal } from '../../ui/Modal.tsx'
import { Loading, Spinner } from '../../ui/Status.tsx'
import { FullOutput, Runs } from '../../ui/text/CommandOutput.tsx'
import { joinLines, outputLines } from '../../ui/text/output.ts'
import { DiffList } from '../review/index.ts'
import { groups, weakenings } from './groups.ts'
import './receipts.css'

/** Says where a group of tests is read. */
export interface GroupPlace {
  threadId: ThreadId
  proofId: RunId
  group: TestGroup
}

interface OpenedTest extends GroupPlace {
  test: TestEntry
  /** Set where the test can be accepted or marked as known. */
  turnId: TurnId | null
}

/** Kept apart from the receipt, so that a test stays open when the checks end and its receipt is replaced. */
const useOpenedTest = create<OpenedTest | null>(() => null)

export const openTest = (opened: OpenedTest | null) => useOpenedTest.setState(opened, true)

export function RunOutput({ threadId, runId, running }: { threadId: ThreadId; runId: RunId; running: boolean }) {
  return (
    <div className="step-box receipt-output">
      <FullOutput key={runId} running={running} read={(offset) => call('checks/output', { threadId, runId, offset })} />
    </div>
  )
}

/** What the old code did is no news of the present files, good or bad, so it gets no colour. */
const sides: Record<Side, { title: string; coloured: boolean }> = {
  check: { title: 'New code, new tests', coloured: true },
  oldTests: { title: 'New code, old tests', coloured: true },
  oldCode: { title: 'Old code, new tests', coloured: false },
  old: { title: 'Old code, old tests', coloured: false },
}

export const stateLooks = {
  waiting: { icon: CircleDashed, tone: 'soft' },
  skipped: { icon: CircleDashed, tone: 'soft' },
  running: { icon: Spinner, tone: 'accent' },
  passed: { icon: Check, tone: 'good' },
  failed: { icon: X, tone: 'bad' },
  unfinished: { icon: CircleQuestionMark, tone: 'warn' },
}

function TestRunRow({ threadId, run: { side, status, message, runId } }: { threadId: ThreadId; run: TestRun }) {
  const [open, setOpen] = useState(false)
  const { title, coloured } = sides[side]
  const { icon: Icon, tone } = stateLooks[status ?? 'skipped']
  return (
    <section className="test-run grid gap-4" aria-label={title}>
      <div className="row">
        <Icon className={coloured ? tone : 'soft'} />
        <h3 className="medium">{title}</h3>
        <span className="fill soft">{status ?? 'did not run'}</span>
        <Button look="quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron" />
          Output
        </Button>
      </div>
      {message && (
        <ScrollBox as="pre" className="prose" most={160}>
          <Runs runs={joinLines(outputLines(message))} />
        </ScrollBox>
      )}
      {open && <RunOutput threadId={threadId} runId={runId} running={false} />}
    </section>
  )
}

const titles: Record<TestEntry['of'], string> = {
  test: 'Test',
  suite: 'Tests that did not load',
  check: 'Check',
  file: 'Changed file',
}

/** The present code first. */
const SIDES: Side[] = ['check', 'oldTests', 'oldCode', 'old']

const LINE_PX = 20
/** A file's heading, and the unchanged lines around its change. */
const LINES_AROUND = 8

const heightOf = (files: ChangedFile[]) =>
  `min(36vh, ${files.reduce((lines, { added, removed }) => lines + added + removed + LINES_AROUND, 0) * LINE_PX}px)`

const close = () => openTest(null)

function Test({ threadId, proofId, group, test, turnId }: OpenedTest) {
  const { id: testId, name, file, weakening } = test
  // While the checks run, more sides come in.
  const stage = useThread(threadId, ({ checking }) => checking?.stage)
  const asked = useCall('checks/test', { threadId, proofId, testId }, stage)
  const { busy, problem, run } = useAction()
  const { runs = [], files = [] } = asked.latest ?? {}
  const { resolution } = groups[group]
  return (
    <Modal title={titles[test.of]} wide onClose={close}>
      <ScrollBox className="test-name" most={120}>
        <Literal text={name} />
        {file !== null && file !== name && (
          <p className="soft">
            in <Literal text={file} />
          </p>
        )}
      </ScrollBox>
      {weakening && <p>{weakenings[weakening]}</p>}
      {files.length > 0 && <DiffList files={files} height={heightOf(files)} />}
      {runs.length > 0 && (
        <div className="card">
          {SIDES.flatMap((side) => runs.filter((each) => each.side === side)).map((each) => (
            <TestRunRow key={each.side} threadId={threadId} run={each} />
          ))}
        </div>
      )}
      {!asked.latest && asked.waiting && <Loading>Reading its runs</Loading>}
      <Actions problem={problem ?? asked.problem}>
        {turnId && resolution && (
          <Button disabled={busy} onClick={() => run(() => call(resolution.method, { turnId, testId }).then(close))}>
            {resolution.label}
          </Button>
        )}
        <Button onClick={close}>Close</Button>
      </Actions>
    </Modal>
  )
}

export function TestDialog() {
  const opened = useOpenedTest()
  return opened && <Test {...opened} />
}
