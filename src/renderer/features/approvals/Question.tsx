import { setKept, useKept } from '../../state/kept.ts'
import { Button } from '../../ui/Button.tsx'
import { Form, Input } from '../../ui/Form.tsx'
import { RequestDetails } from './RequestDetails.tsx'
import { answering, type Asking, declining, Sheet } from './Sheet.tsx'

export function Question({ itemId, request, ready, onDecide }: Asking<'question'>) {
  const words = useKept(`answer:${itemId}`) ?? ''
  const { choices } = request
  return (
    <>
      <Sheet>
        <RequestDetails request={request} />
        {choices.length > 0 && (
          <fieldset className="question-choices" aria-label="Choices" disabled={!ready}>
            {choices.map((choice, index) => (
              <button key={index} type="button" className="prose" onClick={() => onDecide(answering(choice))}>
                {choice}
              </button>
            ))}
          </fieldset>
        )}
      </Sheet>
      <Form className="row" onSubmit={() => onDecide(answering(words.trim()))}>
        <Input
          aria-label="Your answer"
          placeholder={choices.length > 0 ? 'Or answer in your own words' : 'Your answer'}
          maxLength={100_000}
          value={words}
          onChange={(text) => setKept(`answer:${itemId}`, text)}
        />
        <Button disabled={!ready} onClick={() => onDecide(declining)}>
          Decline
        </Button>
        <Button look="primary" type="submit" disabled={!ready || words.trim() === ''}>
          Answer
        </Button>
      </Form>
    </>
  )
}
