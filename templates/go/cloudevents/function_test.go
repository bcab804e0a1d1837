package function

import (
	"bytes"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
)

func TestRepliesWithSameData(t *testing.T) {
	sent := event.New()
	sent.SetID("1")
	sent.SetType("ship.arrived")
	sent.SetSource("/harbor")
	if err := sent.SetData(event.ApplicationJSON, map[string]int{"berth": 7}); err != nil {
		t.Fatal(err)
	}

	reply, err := New().Handle(t.Context(), sent)
	if err != nil {
		t.Fatal(err)
	}

	if err := reply.Validate(); err != nil {
		t.Errorf("the reply is invalid: %v", err)
	}
	if reply.Type() != "function.reply" || reply.Source() != "/function" {
		t.Errorf("reply is %s from %s, want function.reply from /function", reply.Type(), reply.Source())
	}
	if !bytes.Equal(reply.Data(), sent.Data()) {
		t.Errorf("data = %s, want %s", reply.Data(), sent.Data())
	}
}
