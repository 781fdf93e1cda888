import { CircleCheck } from 'lucide-react'
import { counted } from '../../ui/numbers.ts'

/** The result of a test that passed. */
export function Connected({ models }: { models: string[] }) {
  return (
    <output className="remark good">
      <CircleCheck />
      {models.length > 0
        ? `The connection works. The server lists ${counted(models.length, 'model')}.`
        : 'The server answers, but lists no models. Check the address, or type a model’s name.'}
    </output>
  )
}
