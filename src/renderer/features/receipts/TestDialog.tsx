import type { Side, TestEntry } from '../../../shared/evidence.ts'
import type { ChangedFile } from '../../../shared/review.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { useThread } from '../../state/threadState.ts'
import { Button } from '../../ui/Button.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import { ScrollBox } from '../../ui/ScrollBox.tsx'
import { Loading } from '../../ui/Spinner.tsx'
import { DiffList } from '../review/index.ts'
import { groups, weakenings } from './groups.ts'
import { type OpenedTest, openTest, useOpenedTest } from './openedTest.ts'
import { TestRunRow } from './TestRunRow.tsx'
import './test.css'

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
  const asked = useAnswer(`${stage}`, () => call('checks/test', { threadId, proofId, testId }))
  const { busy, problem, run } = useAction()
  const { runs = [], files = [] } = asked.latest ?? {}
  const { resolution } = groups[group]
  return (
    <Modal title={titles[test.of]} wide onClose={close}>
      <div className="stack">
        <ScrollBox className="test-name">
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
        <Problem message={problem ?? asked.problem} />
        <div className="row modal-actions">
          {turnId && resolution && (
            <Button disabled={busy} onClick={() => run(() => call(resolution.method, { turnId, testId }).then(close))}>
              {resolution.label}
            </Button>
          )}
          <Button onClick={close}>Close</Button>
        </div>
      </div>
    </Modal>
  )
}

export function TestDialog() {
  const opened = useOpenedTest()
  return opened && <Test {...opened} />
}
