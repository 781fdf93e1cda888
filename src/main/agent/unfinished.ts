import type { Ending as ResponseEnding } from '../models/model.ts'
import type { Ending } from './agent.ts'

interface Course {
  /** How many responses in a row may end so without a call. */
  most: number
  ending: Ending
  forUser?: string
  forModel?: string
}

/** What to do about a response that is over while its turn is not. */
export const UNFINISHED: Record<NonNullable<ResponseEnding['unfinished']>, Course> = {
  'goes on': {
    most: 20,
    ending: { status: 'paused', error: 'The model keeps asking to go on, without making a call.' },
  },
  'lost call': {
    most: 3,
    ending: { status: 'failed', error: "The server keeps losing the model's calls. Retry, or choose another model." },
    forUser: 'The server could not deliver a call, so the model was asked to make it again.',
    forModel: 'A call of yours was malformed or lost. Only calls with a result ran. Make the missing one again.',
  },
  'written call': {
    most: 3,
    ending: {
      status: 'failed',
      error:
        "The model keeps writing its calls as text, which never runs. Turn on the server's parser for tool calls, or choose a model that it supports.",
    },
    forUser: 'The model wrote a call as text, which never runs, so it was asked to make a real one.',
    forModel:
      'You wrote a call as text. Only calls with a result ran. Make it as a real tool call; if you only meant to show it, put it in a code fence after a sentence.',
  },
}
