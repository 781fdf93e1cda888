import { X } from 'lucide-react'
import { useState } from 'react'
import type { Decision } from '../../../shared/access.ts'
import type { ItemId } from '../../../shared/ids.ts'
import { setKept, useKept } from '../../state/kept.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { useClickGuard } from '../../ui/clock.ts'
import { takeFocus } from '../../ui/focus.ts'
import { Form, Input } from '../../ui/Form.tsx'
import { reveal } from '../../ui/hiddenCharacters.ts'
import { Literal } from '../../ui/Revealed.tsx'

interface AnswerProps {
  busy: boolean
  onDecide: (decision: Decision) => void
  onBack: () => void
}

interface DenyProps extends AnswerProps {
  itemId: ItemId
  ready: boolean
  verb?: string
  placeholder?: string
}

export function DenyForm({
  itemId,
  ready,
  verb = 'Deny',
  placeholder = 'Tell the model why, or what to do instead (optional)',
  busy,
  onDecide,
  onBack,
}: DenyProps) {
  const message = useKept(`denial:${itemId}`) ?? ''
  // A form that comes back with its question, before any click, leaves the focus where it is.
  const [clicked] = useState(ready)
  return (
    <Form className="row" onSubmit={() => onDecide({ verdict: 'deny', message: message.trim() })}>
      <Input
        ref={clicked ? takeFocus : undefined}
        aria-label="Message to the model"
        placeholder={placeholder}
        maxLength={10_000}
        value={message}
        onChange={(text) => setKept(`denial:${itemId}`, text || null)}
      />
      <Button onClick={onBack}>Back</Button>
      <Button look="primary" type="submit" disabled={busy}>
        {verb}
      </Button>
    </Form>
  )
}

interface RulesProps extends AnswerProps {
  scope: 'thread' | 'always'
  proposed: string[]
  sandboxed: boolean
}

export function RulesForm({ scope, proposed, sandboxed, busy, onDecide, onBack }: RulesProps) {
  const [rules, setRules] = useState(proposed)
  const armed = useClickGuard()
  return (
    <Form className="approval-rules" onSubmit={() => onDecide({ verdict: 'allow', scope, rules })}>
      <p>
        {scope === 'always' ? 'In every thread of this project' : 'In this thread'}, commands that start with these
        words will run {!sandboxed && <b className="warn">outside the sandbox </b>}without asking.
      </p>
      {rules.map((rule, index) => (
        <div key={index}>
          <div className="row">
            <Input
              ref={index === 0 ? takeFocus : undefined}
              mono
              required
              aria-label={`Rule ${index + 1}`}
              maxLength={1000}
              value={rule}
              onChange={(text) => setRules(rules.with(index, text))}
            />
            {rules.length > 1 && (
              <IconButton
                icon={X}
                label={`Remove rule ${index + 1}`}
                onClick={() => setRules(rules.toSpliced(index, 1))}
              />
            )}
          </div>
          {reveal(rule, false).some(({ hidden }) => hidden) && <Literal text={rule} />}
        </div>
      ))}
      <div className="row">
        <span className="fill" />
        <Button onClick={onBack}>Back</Button>
        <Button look="primary" type="submit" disabled={busy || !armed}>
          Save and allow
        </Button>
      </div>
    </Form>
  )
}
