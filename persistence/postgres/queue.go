package postgres

import "sync"

// queue gathers what many callers bring, for one worker that takes all of it at once.
type queue[T any] struct {
	filled chan struct{} // tells the worker to look

	mu      sync.Mutex
	waiting []T
}

func newQueue[T any]() *queue[T] { return &queue[T]{filled: make(chan struct{}, 1)} }

func (q *queue[T]) add(element T) {
	q.mu.Lock()
	q.waiting = append(q.waiting, element)
	q.mu.Unlock()

	select {
	case q.filled <- struct{}{}:
	default:
	}
}

func (q *queue[T]) take() []T {
	q.mu.Lock()
	defer q.mu.Unlock()

	taken := q.waiting
	q.waiting = nil
	return taken
}
