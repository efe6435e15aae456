;;; Registers the C core's commands with GDB.  Every decision is in the core.

(define-module (stplugin glue)
  #:use-module ((ice-9 ports internal)
                #:select (port-buffer-bytevector
                          port-buffer-end
                          port-write-buffer
                          set-port-buffer-end!))
  #:use-module (rnrs bytevectors)
  #:export (ask start!))

;; (gdb) exists only inside GDB, and the extension's procedures only once it is
;; loaded, so the compiler cannot know either.
(define (gdb name)
  (module-ref (resolve-interface '(gdb)) name))

(define extension (make-module))

(define (core name . arguments)
  (apply (module-ref extension name) arguments))

(define (ask command line)
  "Run COMMAND with the arguments in LINE, and return its answer as data."
  (core '%query command line))

(define (register! name help internal?)
  ((gdb 'register-command!)
   ((gdb 'make-command)
    name
    #:doc help
    #:command-class (gdb (if internal? 'COMMAND_MAINTENANCE 'COMMAND_STACK))
    #:invoke (lambda (_self line _from-tty) (core '%run name line))
    #:completer-class
    (lambda (_self line word) (core '%complete name line word)))))

(define (drop-compilation-notice!)
  "Withdraw Guile's notice that it compiled stplugin.scm, if it is unsent."
  (let* ((buffer (port-write-buffer (current-warning-port)))
         (bytes (make-bytevector (port-buffer-end buffer))))
    (bytevector-copy! (port-buffer-bytevector buffer) 0
                      bytes 0 (bytevector-length bytes))
    (let ((lines (string-split (utf8->string bytes) #\newline)))
      (when (and-map (lambda (line)
                       (or (string-null? line)
                           (string-contains line "stplugin.scm")
                           (string-contains line "auto-compil")))
                     lines)
        (set-port-buffer-end! buffer 0)))))

(define (start! directory)
  "Load the extension from DIRECTORY and register its commands."
  (let ((library (string-append directory "/libguile-stplugin.so")))
    (false-if-exception (drop-compilation-notice!))
    (unless (file-exists? library)
      (error "stplugin was built without Guile: install guile-3.0-dev"))
    (save-module-excursion
     (lambda ()
       (set-current-module extension)
       (load-extension library "stplugin_guile_init")))
    (for-each (lambda (command) (apply register! command))
              (core '%commands))))
