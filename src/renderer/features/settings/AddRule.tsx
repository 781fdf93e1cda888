import { useState } from 'react'
import { RuleEffect } from '../../../shared/access.ts'
import type { ProjectId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { Button } from '../../ui/Button.tsx'
import { Form, Input } from '../../ui/Form.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { effectWording } from '../access/index.ts'

export function AddRule({ projectId }: { projectId: ProjectId }) {
  const [effect, setEffect] = useState<RuleEffect>('allow')
  const [prefix, setPrefix] = useState('')
  const { busy, problem, run } = useAction()
  const add = () => run(() => call('rule/add', { projectId, effect, prefix }).then(() => setPrefix('')))
  return (
    <Form className="settings-add-rule" onSubmit={add}>
      <div className="row">
        <select
          className="input"
          aria-label="Effect"
          value={effect}
          onChange={(event) => setEffect(RuleEffect.parse(event.target.value))}
        >
          {RuleEffect.options.map((option) => (
            <option key={option} value={option}>
              {effectWording[option]}
            </option>
          ))}
        </select>
        <Input
          mono
          aria-label="A command’s first words"
          placeholder="npm run test"
          maxLength={1000}
          value={prefix}
          onChange={setPrefix}
        />
        <Button type="submit" disabled={busy || prefix.trim() === ''}>
          Add rule
        </Button>
      </div>
      <Problem message={problem} />
    </Form>
  )
}
