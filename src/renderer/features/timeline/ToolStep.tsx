import { CircleQuestionMark, Plug } from 'lucide-react'
import type { ItemId } from '../../../shared/ids.ts'
import type { ItemStatus } from '../../../shared/items.ts'
import { call } from '../../connection/engine.ts'
import { CopyButton } from '../../ui/CopyButton.tsx'
import { Literal, Revealed } from '../../ui/Revealed.tsx'
import { ScrollBox } from '../../ui/ScrollBox.tsx'
import { Picture } from './Picture.tsx'
import { Progress, Step, type StepProps } from './Step.tsx'

const asides: Record<ItemStatus, string> = {
  in_progress: 'running',
  completed: '',
  failed: 'failed',
  interrupted: 'interrupted',
}

export function ToolStep({ itemId, body, status }: StepProps<'mcp_tool_call'> & { itemId: ItemId }) {
  const { server, tool, result, images } = body
  // A crash leaves no chance to record it.
  const unknown = status !== 'in_progress' && (body.outcomeUnknown || status === 'interrupted')
  return (
    <Step
      label="Tool call"
      failed={status === 'failed' && !unknown}
      icon={unknown ? <CircleQuestionMark className="warn" /> : <Progress status={status} done={Plug} />}
      summary={<Literal text={`${server} · ${tool}`} clip />}
      aside={unknown ? <span className="warn">outcome unknown</span> : asides[status]}
      details={
        <div className="step-box">
          <ScrollBox as="pre" className="command-whole literal">
            <Revealed text={body.arguments} block />
          </ScrollBox>
          <div className="copyable">
            <ScrollBox as="pre" className="tool-result prose">
              {result || <span className="soft">{status === 'in_progress' ? 'No result yet' : 'No text'}</span>}
            </ScrollBox>
            {result && <CopyButton label="Copy the result" text={result} />}
          </div>
        </div>
      }
    >
      {unknown && (
        <small className="step-caveat warn">
          It may or may not have had its effect. Warrant did not call it again.
        </small>
      )}
      {images.length > 0 && (
        <div className="step-details row wrap">
          {images.map(({ file }, index) => (
            <Picture
              key={file}
              name={`Image ${index + 1} from ${tool}`}
              read={() => call('image/read', { itemId, index })}
            />
          ))}
        </div>
      )}
    </Step>
  )
}
