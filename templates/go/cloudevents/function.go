// Package function answers CloudEvents.
package function

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	"github.com/cloudevents/sdk-go/v2/event"
)

// Function holds what events share, such as a database connection.
type Function struct{}

// New is called once, when the process starts.
func New() *Function {
	return &Function{}
}

// Handle replies with an event that carries the same data. Return nil to send no reply.
// It is called from many goroutines at once.
func (f *Function) Handle(ctx context.Context, received event.Event) (*event.Event, error) {
	reply := event.New()
	reply.SetID(rand.Text())
	reply.SetType("function.reply")
	reply.SetSource("/function")
	contentType := cmp.Or(received.DataContentType(), event.ApplicationJSON)
	if err := reply.SetData(contentType, received.Data()); err != nil {
		return nil, fmt.Errorf("setting the reply's data: %w", err)
	}
	return &reply, nil
}
