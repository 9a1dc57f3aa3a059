;;; hivesync.el --- A plugin for the HiveSync desktop  -*- lexical-binding: t -*-

;; Package-Requires: ((emacs "27.1") (websocket "1.13"))

;;; Commentary:

;; Turn on `hivesync-mode', and then use `hivesync-request-preview'.
;; It speaks WebSocket only.

;;; Code:

(require 'hivesync-socket)
(require 'json)

(defgroup hivesync nil "A plugin for the HiveSync desktop." :group 'tools)

(defcustom hivesync-port (string-to-number (or (getenv "HIVESYNC_DESKTOP_PORT") "4455"))
  "The desktop's port."
  :type 'integer)

(defcustom hivesync-project "proj-1"
  "The desktop's id of the project."
  :type 'string)

(defcustom hivesync-root default-directory
  "The project's folder."
  :type 'directory)

(defvar hivesync-time-scale 1.0 "Divides the protocol's timers.")
(defvar hivesync-shown-functions nil
  "Called with the name and a plist of each thing that the user is shown.")

(defconst hivesync--errors
  '(("build_failure" "backend_error" "The preview could not be built")
    ("patch_conflict" "editor_error" "A file changed meanwhile")
    ("invalid_payload" "invalid_job" "The request was not understood")
    ("no_project" "invalid_project" "That project is not open on the desktop")
    ("desktop_crash" "desktop_unavailable" "The desktop has stopped")))

(defvar hivesync--socket nil)
(defvar hivesync--timers nil "A plist from each timer's name to the timer.")
(defvar hivesync--retries 0)
(defvar hivesync--last-id 0)
(defvar hivesync--open nil "An alist from each open request's id to its callback.")
(defvar hivesync--lighter " Desktop Disconnected")

(defun hivesync--show (event &rest members)
  "Show the user EVENT, which has MEMBERS."
  (when-let ((text (plist-get members :text)))
    (message "HiveSync: %s" text))
  (run-hook-with-args 'hivesync-shown-functions event members))

(defun hivesync--set-status (state)
  "Put STATE in the mode line."
  (let ((text (concat "Desktop " (capitalize state))))
    (setq hivesync--lighter (concat " " text))
    (force-mode-line-update t)
    (run-hook-with-args 'hivesync-shown-functions "status" (list :state state :text text))))

(defun hivesync--set-timer (name &optional seconds function)
  "Cancel the timer NAME, and with SECONDS have it call FUNCTION."
  (when-let ((old (plist-get hivesync--timers name)))
    (cancel-timer old))
  (setq hivesync--timers
        (plist-put hivesync--timers name
                   (and seconds (run-at-time (/ seconds hivesync-time-scale) nil function)))))

(defun hivesync-read-json (text)
  "Read TEXT.  The built-in parser refuses U+0000 and half a surrogate pair."
  (let ((json-object-type 'hash-table)
        (json-null :null)
        (max-lisp-eval-depth 1600)
        ;; This parser makes garbage for each character of a long string.
        (gc-cons-threshold (* 64 1024 1024)))
    (json-read-from-string text)))

(defun hivesync-write-json (value)
  "Write VALUE as `hivesync-read-json' would read it."
  (let ((json-null :null))
    (json-encode value)))

(defun hivesync--send (&rest members)
  "Send the message that has MEMBERS.
The connection may have ended before Emacs has told us so."
  (condition-case nil
      (websocket-send-text hivesync--socket (hivesync-write-json members))
    (error (hivesync--lose))))

(defun hivesync-ask (type payload callback)
  "Send a request of TYPE with PAYLOAD.  CALLBACK gets a plist of how it ended."
  (if (not (and hivesync--socket (eq (websocket-ready-state hivesync--socket) 'open)))
      (funcall callback '(:outcome "lost"))
    (let ((id (number-to-string (setq hivesync--last-id (1+ hivesync--last-id)))))
      (if (equal type "open_external_diff")
          (funcall callback '(:outcome "sent"))
        (push (cons id callback) hivesync--open))
      (hivesync--send :type type :request_id id :payload payload))))

(defun hivesync--leave ()
  "Close the connection, and end all that waits on it."
  (let ((socket hivesync--socket) (open hivesync--open))
    (setq hivesync--socket nil hivesync--open nil)
    (dolist (name '(:ping :pong :retry))
      (hivesync--set-timer name))
    (when socket
      (hivesync-socket-close socket))
    (dolist (request open)
      (funcall (cdr request) '(:outcome "lost")))))

(defun hivesync--lose ()
  "Close the connection, and try again later."
  (let ((given-up (>= hivesync--retries 5)))
    (hivesync--leave)
    (hivesync--set-status (if given-up "unavailable" "disconnected"))
    (setq hivesync--retries (1+ hivesync--retries))
    (hivesync--set-timer :retry (if given-up 5 2) #'hivesync--connect)))

(defun hivesync--give-up ()
  "Stop, because the versions do not match."
  (hivesync--leave)
  (hivesync--set-status "disconnected")
  (hivesync--show "show_upgrade_notice" :text "Please update the desktop or this plugin"))

(defun hivesync--ping ()
  "Send a ping, and wait for its pong."
  (hivesync--set-timer :ping 15 #'hivesync--ping)
  (hivesync--set-timer :pong 5 #'hivesync--lose)
  (hivesync--send :type "ping"))

(defun hivesync--take-version (version)
  "Agree with VERSION, or give up."
  (cond ((not (string-match "\\`\\([0-9]+\\)\\.[0-9]+\\(\\.[0-9]+\\)?\\'" version)))
        ((equal (match-string 1 version) "1") (hivesync--show "version_agreed" :version "1.0"))
        (t (hivesync--give-up))))

(defun hivesync--take-error (code timed-out)
  "Show the category of the error CODE.  TIMED-OUT is its member of that name."
  (let ((found (cond ((and (equal code "build_failure") (eq timed-out t))
                      '("desktop_timeout" "The preview took too long"))
                     ((cdr (assoc code hivesync--errors)))
                     (t '("unknown_error" "The desktop reported a problem")))))
    (if (equal code "version_mismatch")
        (hivesync--give-up)
      (hivesync--show "show_error" :category (car found) :text (cadr found)))))

(defun hivesync--reload (path)
  "Reload the buffer of PATH, unless it has unsaved changes."
  (let ((buffer (get-file-buffer (expand-file-name (concat "./" path) hivesync-root))))
    (when (and buffer (not (buffer-modified-p buffer)))
      (with-current-buffer buffer (revert-buffer t t t))))
  (hivesync--show "reload_file" :file_path path :text "Refactored"))

(defun hivesync--react (type payload)
  "React to a message of TYPE with PAYLOAD.
Return how it ends a request, if it does."
  (cl-flet ((text (name) (let ((value (gethash name payload)))
                           (cl-check-type value string)
                           value)))
    (pcase type
      ("pong" (ignore (hivesync--set-timer :pong)))
      ("handshake" (ignore (hivesync--take-version (text "protocol_version"))))
      ("desktop_status"
       (ignore (hivesync--set-status
                (if (eq (gethash "connected" payload) t) "connected" "disconnected"))))
      ("ai_suggestion_ready"
       (ignore (hivesync--show "open_suggestion"
                               :job_id (text "job_id") :project_id (text "project_id"))))
      ("preview_ready"
       (let ((token (text "preview_token")))
         (kill-new token)
         (hivesync--show "show_preview" :preview_token token :text (concat "Copied " token)
                         :expires_at (gethash "expires_at" payload))
         (list :outcome type :preview_token token)))
      ("refactor_applied" (hivesync--reload (text "file_path")) (list :outcome type))
      ("refactor_failed"
       (hivesync--show "show_refactor_failure" :file_path (text "file_path")
                       :text "Please resolve the refactoring by hand")
       (list :outcome type))
      ("error"
       (hivesync--take-error (text "code") (gethash "timed_out" payload))
       (list :outcome type)))))

(defun hivesync--on-text (socket text)
  "Take the message TEXT from SOCKET."
  (when (eq socket hivesync--socket)
    (setq hivesync--retries 0)
    ;; An invalid message is ignored.
    (ignore-errors
      (let* ((message (hivesync-read-json text))
             (ending (hivesync--react (gethash "type" message) (gethash "payload" message)))
             (request (and ending (assoc (gethash "request_id" message) hivesync--open))))
        (when request
          (setq hivesync--open (delq request hivesync--open))
          (funcall (cdr request) ending))))))

(defun hivesync--on-open (socket)
  "Greet the desktop on SOCKET."
  (when (eq socket hivesync--socket)
    (hivesync--set-timer :pong)
    (hivesync--set-timer :ping 15 #'hivesync--ping)
    (hivesync--set-status "connected")
    (hivesync--send :type "handshake" :payload '(:protocol_version "1.0"))))

(defun hivesync--connect ()
  "Make one attempt to connect."
  (hivesync--set-timer :pong 15 #'hivesync--lose)
  (condition-case nil
      (setq hivesync--socket
            (hivesync-socket-open (format "ws://127.0.0.1:%d/bridge" hivesync-port)
                                  #'hivesync--on-open
                                  #'hivesync--on-text
                                  (lambda (socket)
                                    (when (eq socket hivesync--socket) (hivesync--lose)))))
    (error (hivesync--lose))))

(defun hivesync-request-preview ()
  "Ask the desktop for a preview, starting at this buffer's file."
  (interactive)
  (hivesync-ask "request_preview"
                (list :project_id hivesync-project
                      :file_path (file-relative-name (or buffer-file-name default-directory)
                                                     hivesync-root))
                #'ignore))

;;;###autoload
(define-minor-mode hivesync-mode
  "Keep a connection to the HiveSync desktop."
  :global t
  :lighter hivesync--lighter
  (hivesync--leave)
  (setq hivesync--retries 0)
  (when hivesync-mode
    (hivesync--connect)))

(provide 'hivesync)
;;; hivesync.el ends here
