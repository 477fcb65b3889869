package clouds

import (
	"encoding/json"
	"net/http"
)

func tokenOf(account Account) string { return string(account) + "-token-" + Confidential }

// issue answers an OAuth token request.
func issue(w http.ResponseWriter, account Account) {
	reply(w, http.StatusOK, struct {
		Token   string `json:"access_token"`
		Type    string `json:"token_type"`
		Seconds int    `json:"expires_in"`
	}{tokenOf(account), "Bearer", 3600})
}

func bears(r *http.Request, account Account) bool {
	return r.Header.Get("Authorization") == "Bearer "+tokenOf(account)
}

func reply[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller may have been killed.
}
