import * as z from 'zod'
import { defineTool } from './tool.ts'

export const askUser = defineTool({
  name: 'ask_user',
  description: 'Asks the user a question, and waits. They pick a choice or answer in their own words.',
  schema: z.object({ question: z.string().trim().min(1), choices: z.array(z.string()).default([]) }),
  // Calls after it usually depend on the answer.
  kind: 'decides',
  async run({ question, choices }, { gate }) {
    const decision = await gate.question({
      kind: 'question',
      question: question.slice(0, 10_000),
      choices: [...new Set(choices.map((choice) => choice.trim().slice(0, 500)).filter(Boolean))].slice(0, 12),
    })
    if (decision?.verdict === 'allow') return { text: `The user answers: ${decision.answer}` }
    const why = decision
      ? `The user gave no answer. ${decision.message}`.trim()
      : 'Nobody can answer in a headless run.'
    return { text: `${why}\nChoose what seems best, and say what you chose.` }
  },
})
