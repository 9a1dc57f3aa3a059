;;; hivesync-driver.el --- Lets the runner steer hivesync.el  -*- lexical-binding: t -*-

;;; Commentary:

;; The driver of spec/driver.md.  From this folder:
;;
;;   plugwire test hivesync --transport websocket -- \
;;     emacs --batch -L . -l hivesync-driver -f hivesync-driver-run
;;
;; For `plugwire test hivesync --attach', start Emacs with the variables that it
;; prints, load this file, and use `hivesync-driver-start'.

;;; Code:

(require 'hivesync)

(defvar hivesync-driver--process nil)
(defvar hivesync-driver--unfinished "")

(defun hivesync-driver--say (members)
  "Send the line that has the plist MEMBERS."
  (process-send-string hivesync-driver--process (concat (hivesync-write-json members) "\n")))

(defun hivesync-driver--take (_process text)
  "Carry out each action that TEXT completes."
  (let ((lines (split-string (concat hivesync-driver--unfinished text) "\n")))
    (setq hivesync-driver--unfinished (car (last lines)))
    (dolist (line (butlast lines))
      (let* ((action (hivesync-read-json line))
             (answer (lambda (ending)
                       (hivesync-driver--say `(:id ,(gethash "id" action) :ok t ,@ending)))))
        (pcase (gethash "action" action)
          ("activate" (hivesync-mode 1) (funcall answer nil))
          ("deactivate" (hivesync-mode -1) (funcall answer nil))
          (name (hivesync-ask name (gethash "payload" action) answer)))))))

(defun hivesync-driver-start ()
  "Connect to the runner, and start the plugin."
  (interactive)
  (setq hivesync-time-scale (float (string-to-number (or (getenv "PLUGWIRE_TIME_SCALE") "1")))
        hivesync-root (or (getenv "PLUGWIRE_WORKSPACE") hivesync-root)
        hivesync-driver--process
        (make-network-process :name "driver" :host "127.0.0.1" :coding 'utf-8-unix
                              :service (string-to-number (getenv "PLUGWIRE_DRIVER_PORT"))
                              :filter #'hivesync-driver--take))
  (hivesync-driver--say
   '(:hello (:format 1
             :actions ["request_preview" "apply_refactor" "open_external_diff" "activate"
                       "deactivate"]
             :events ["status" "version_agreed" "show_preview" "reload_file" "open_suggestion"
                      "show_refactor_failure" "show_error" "show_upgrade_notice"])))
  (add-hook 'hivesync-shown-functions
            (lambda (event members) (hivesync-driver--say `(:event ,event ,@members))))
  (hivesync-mode))

(defun hivesync-driver-run ()
  "Run the plugin until the driver's connection ends."
  (hivesync-driver-start)
  (while (process-live-p hivesync-driver--process)
    (accept-process-output nil 1)))

(provide 'hivesync-driver)
;;; hivesync-driver.el ends here
