;;; Registers the C library's commands with GDB.  All the logic is in C.

(define-module (stplugin glue)
  #:use-module ((ice-9 binary-ports) #:select (get-bytevector-all))
  #:use-module ((ice-9 ports internal)
                #:select (port-buffer-bytevector
                          port-buffer-end
                          port-write-buffer
                          set-port-buffer-end!))
  #:use-module (rnrs bytevectors)
  #:export (ask start!))

;; The (gdb) module and the extension's procedures do not exist at compile time,
;; so both are looked up by name when they are called.
(define (gdb name)
  (module-ref (resolve-interface '(gdb)) name))

(define extension #f)                   ; a promise that yields its module

(define (open-extension library)
  (unless (file-exists? library)
    ((gdb 'throw-user-error)
     "stplugin was built without Guile: install guile-3.0-dev and build again"))
  (unless (string=? (effective-version) "3.0")
    ((gdb 'throw-user-error) "stplugin needs a GDB with Guile 3.0, or none"))
  (save-module-excursion
   (lambda ()
     (set-current-module (make-module))
     (load-extension library "stplugin_guile_init")
     (current-module))))

(define (core name . arguments)
  (apply (module-ref (force extension) name) arguments))

(define (ask command line)
  "Run COMMAND with the arguments in LINE, and return its answer as data."
  (core '%query command line))

(define (register! class name . help)
  ((gdb 'register-command!)
   ((gdb 'make-command)
    name
    #:doc (string-trim-right (string-join help "\n"))
    #:command-class (gdb (symbol-append 'COMMAND_ (string->symbol class)))
    #:invoke (lambda (_self line _from-tty) (core '%run name line))
    #:completer-class
    (lambda (_self line word) (core '%complete name line word)))))

(define (drop-compilation-notice!)
  "Drop Guile's notice that it compiled stplugin.scm, if that is still buffered."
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

(define (start! library table)
  "Register the commands in the file TABLE.  Their first use loads LIBRARY.
A cross-compiled build has no TABLE.  LIBRARY then gives the commands."
  (false-if-exception (drop-compilation-notice!))
  (set! extension (delay (open-extension library)))
  (for-each (lambda (entry) (apply register! (string-split entry #\newline)))
            (string-split
             (if (file-exists? table)
                 (utf8->string
                  (call-with-input-file table get-bytevector-all #:binary #t))
                 (core '%commands))
             #\page))
  ;; show_coroutines would make `sho' ambiguous.  The alias may exist already.
  (false-if-exception ((gdb 'execute) "alias -a sho = show"))
  (when (false-if-exception ((gdb 'newest-frame)))
    (false-if-exception ((gdb 'execute) "maintenance st-leave loaded")))
  *unspecified*)
