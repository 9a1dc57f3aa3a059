;;; hivesync-socket.el --- A WebSocket that keeps to RFC 6455  -*- lexical-binding: t -*-

;;; Commentary:

;; websocket.el 1.13 does not answer a close frame, takes broken frames, leaves fragments apart,
;; and reads a header only with one space after its colon.  This file mends that for our socket.

;;; Code:

(require 'cl-lib)
(require 'websocket)

(defun hivesync-socket-close (socket)
  "Close SOCKET.  `websocket-close' does not mask its frame, as a client must."
  (ignore-errors (process-send-string (websocket-conn socket) (unibyte-string #x88 #x80 0 0 0 0)))
  (delete-process (websocket-conn socket)))

(defun hivesync-socket--ends-p (bytes)
  "Say whether BYTES begin with a close frame, or with a broken head."
  (and (> (length bytes) 1)
       (pcase (aref bytes 0)
         ((or #x00 #x01 #x02 #x80 #x81 #x82) nil)
         ((or #x89 #x8a) (> (aref bytes 1) 125))
         (_ t))))

(defun hivesync-socket--filter (socket filter process bytes)
  "Give BYTES of PROCESS to the library's FILTER, and close SOCKET if need be."
  (cl-letf* ((verify (symbol-function 'websocket-verify-headers))
             (read (symbol-function 'websocket-read-frame))
             ((symbol-function 'websocket-verify-headers)
              (lambda (socket head)
                (funcall verify socket
                         (replace-regexp-in-string ": *\\([^\r]*?\\) *\r" ": \\1\r" head))))
             ((symbol-function 'websocket-read-frame)
              (lambda (rest)
                (if (hivesync-socket--ends-p rest)
                    (ignore (run-at-time 0 nil #'hivesync-socket-close socket))
                  (funcall read rest)))))
    (funcall filter process bytes)))

(defun hivesync-socket--joiner (on-text)
  "Make a handler of frames, which calls ON-TEXT with each whole message."
  (let ((fragments nil))
    (lambda (socket frame)
      (if (xor fragments (eq (websocket-frame-opcode frame) 'continuation))
          (hivesync-socket-close socket)
        (push (or (websocket-frame-payload frame) "") fragments)
        (when (websocket-frame-completep frame)
          (let ((text (decode-coding-string (apply #'concat (nreverse fragments)) 'utf-8-unix)))
            (setq fragments nil)
            ;; Emacs keeps each byte that is not UTF-8 as a character of this set.
            (if (memq 'eight-bit (find-charset-string text))
                (hivesync-socket-close socket)
              (funcall on-text socket text))))))))

(defun hivesync-socket-open (url on-open on-text on-close)
  "Connect to URL.
ON-OPEN and ON-CLOSE get the socket, and ON-TEXT also gets each message."
  ;; The library copies an unfinished frame at each read, so small reads make a long frame slow.
  (setq read-process-output-max (max read-process-output-max (* 256 1024)))
  (let ((socket (websocket-open url :nowait t :on-open on-open :on-close on-close
                                :on-message (hivesync-socket--joiner on-text))))
    (add-function :around (process-filter (websocket-conn socket))
                  (apply-partially #'hivesync-socket--filter socket))
    socket))

(provide 'hivesync-socket)
;;; hivesync-socket.el ends here
