package function

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestGreetsWithoutBody(t *testing.T) {
	response := httptest.NewRecorder()

	New().Handle(response, httptest.NewRequest(http.MethodGet, "/", nil))

	if response.Code != http.StatusOK {
		t.Errorf("status = %d, want 200", response.Code)
	}
	if got := response.Body.String(); !strings.HasPrefix(got, "Hello") {
		t.Errorf("body = %q, want a greeting", got)
	}
}

func TestEchoesBody(t *testing.T) {
	const body = `{"berth":7}`
	request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response := httptest.NewRecorder()

	New().Handle(response, request)

	if got := response.Body.String(); got != body {
		t.Errorf("body = %q, want %q", got, body)
	}
	if got := response.Header().Get("Content-Type"); got != "application/json" {
		t.Errorf("content type = %q, want application/json", got)
	}
}
