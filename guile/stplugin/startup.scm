;;; What stplugin.gdb does for Guile when GDB starts.

(define-module (stplugin startup)
  #:export (make-findable!))

(define (make-findable! directory)
  "Let `source stplugin.scm' find that file in DIRECTORY, and load it quietly."
  (unless (member directory %load-path)
    (set! %load-path (append %load-path (list directory)))
    (let ((previous %load-hook)
          (compiling? #f))
      ;; The hook runs just before Guile decides whether to compile a file.
      ;; The next load, which stplugin.scm makes, puts the setting back.
      (set! %load-hook
            (lambda (file)
              (when compiling?
                (set! %load-should-auto-compile #t))
              (set! compiling?
                    (and %load-should-auto-compile
                         (string-suffix? "/stplugin.scm" file)))
              (when compiling?
                (set! %load-should-auto-compile #f))
              (when previous
                (previous file)))))))
