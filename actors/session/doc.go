// Package session is the actor that owns a conversation, and runs its turns.
//
// Every way in, chat or API, ends at the session's one inbox, so there is never a
// second executor. A turn is a loop of model requests and tool calls. Each is
// committed as in flight before it starts, and its result is committed with the
// start of the next. The commit that ends a turn also queues its reply.
//
// An incarnation that finds something in flight was interrupted. It charges one
// attempt, in the commit that resumes the turn, and tombstones the session when
// there are none left. It never repeats an unsafe call.
package session
