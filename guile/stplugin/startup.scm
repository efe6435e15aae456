;;; What stplugin.gdb does in a GDB with Guile.  To define no global name, this
;;; file is one procedure, which takes the directory that holds stplugin.scm.

(lambda (directory)
  (define (load-with-guile)
    ;; Let `source stplugin.scm' find the file, and not compile it noisily.
    (unless (member directory %load-path)
      (set! %load-path (append %load-path (list directory)))
      (let ((previous %load-hook)
            (compiling? #f))
        ;; The hook runs just before Guile decides whether to compile a file.
        ;; The next load, which stplugin.scm makes, restores the setting.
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
                  (previous file))))))
    (primitive-load (string-append directory "/stplugin.scm")))

  ;; Read as a command script, stplugin.scm uses Python, if GDB has that.
  (define (load-with-python)
    (let* ((gdb (resolve-interface '(gdb)))
           (execute (module-ref gdb 'execute))
           (before ((module-ref gdb 'parameter-value) "script-extension")))
      (execute "set script-extension off")
      (false-if-exception
       (execute (string-append "source " directory "/stplugin.scm")))
      (execute (string-append "set script-extension " before))))

  (if (string=? (effective-version) "3.0")
      (load-with-guile)
      (load-with-python)))
