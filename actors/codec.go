package actors

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Encode returns the stored form of a snapshot, message or record.
func Encode[T any](value T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // A provider's opaque fields must come back byte for byte.
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("actors: cannot encode %T: %v", value, err))
	}
	return out.Bytes()[:out.Len()-1]
}

// DecodeAll returns the values of records that were written with [Encode].
func DecodeAll[T any](records []persistence.Record) ([]T, error) {
	values := make([]T, len(records))
	for i, record := range records {
		if err := json.Unmarshal(record.Value, &values[i]); err != nil {
			return nil, fmt.Errorf("the record %q is unreadable: %w", record.Key, err)
		}
	}
	return values, nil
}

// Read decodes one record into value, and reports whether it is there.
func Read[T any](ctx context.Context, store persistence.Store, tenant persistence.Tenant, key persistence.Key, value *T) (bool, error) {
	stored, err := store.Get(ctx, tenant, key)
	if err != nil || stored[0] == nil {
		return false, err
	}
	if err := json.Unmarshal(stored[0], value); err != nil {
		return false, fmt.Errorf("the record %q is unreadable: %w", key, err)
	}
	return true, nil
}
