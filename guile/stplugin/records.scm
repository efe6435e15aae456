;;; The (stplugin) module: coroutines and their frames as records, for scripts.
;;; Addresses are integers, and an unknown value is #f.

(define-module (stplugin)
  #:use-module (stplugin glue)
  #:export (stplugin-query
            coroutines
            coroutine-count
            coroutines-waiting-on
            switch-to-coroutine!
            leave-coroutine!))

(define-syntax-rule (define-view (type predicate make) (answer)
                      (field accessor documentation value) ...)
  "Define and export a record type that MAKE fills from an ANSWER's alist."
  (begin
    (define type (make-record-type 'type '(field ...)))
    (define-public (predicate object)
      "Return true if OBJECT is a record of this type."
      ((record-predicate type) object))
    (define-public accessor
      (let ((get (record-accessor type 'field)))
        (define (accessor record) documentation (get record))
        accessor))
    ...
    (define make
      (let ((construct (record-constructor type)))
        (lambda (answer) (construct value ...))))))

(define (symbol-or-false string)
  (and string (string->symbol string)))

(define-view (<coroutine-frame> coroutine-frame? answer->frame) (frame)
  (pc coroutine-frame-pc
      "Return the frame's program counter; in a caller, the return address."
      (assq-ref frame 'pc))
  (function coroutine-frame-function
            "Return the frame's function name, demangled."
            (assq-ref frame 'function))
  (file coroutine-frame-file
        "Return the frame's source file."
        (assq-ref frame 'file))
  (line coroutine-frame-line
        "Return the frame's source line."
        (assq-ref frame 'line))
  (inlined? coroutine-frame-inlined?
            "Return true if the frame is inlined into the next one."
            (assq-ref frame 'inlined))
  (module coroutine-frame-module
          "Return the file name of the frame's program or library."
          (assq-ref frame 'module)))

(define-view (<coroutine-client> coroutine-client? answer->client) (client)
  (ip coroutine-client-ip
      "Return the client's IP address, as a string."
      (assq-ref client 'ip))
  (port coroutine-client-port
        "Return the client's port."
        (assq-ref client 'port))
  (vhost coroutine-client-vhost
         "Return the virtual host that the client uses."
         (assq-ref client 'vhost))
  (stream coroutine-client-stream
          "Return the client's stream, as in live/livestream."
          (assq-ref client 'stream))
  (role coroutine-client-role
        "Return the symbol play, publish, pull or forward."
        (symbol-or-false (assq-ref client 'role))))

(define-view (<coroutine> coroutine? answer->coroutine) (row)
  (id coroutine-id
      "Return the coroutine's id, which is valid until the target runs again."
      (assq-ref row 'id))
  (address coroutine-address
           "Return the address of the coroutine's _st_thread_t."
           (assq-ref row 'address))
  (tid coroutine-tid
       "Return the id of the OS thread that schedules the coroutine."
       (assq-ref row 'tid))
  (kind coroutine-kind
        "Return the symbol user, main or idle."
        (symbol-or-false (assq-ref row 'kind)))
  (state coroutine-state
         "Return the state as a symbol, such as running or io_wait."
         (symbol-or-false (assq-ref row 'state)))
  (started? coroutine-started?
            "Return true if the coroutine has started to run."
            (assq-ref row 'started))
  (start coroutine-start
         "Return the name of the coroutine's start function."
         (assq-ref row 'start))
  (arg coroutine-arg
       "Return the argument of the coroutine's start function."
       (assq-ref row 'arg))
  (name coroutine-name
        "Return the name that SRS has given the coroutine."
        (assq-ref row 'name))
  (cid coroutine-cid
       "Return the context id that marks the coroutine's lines in SRS's log."
       (assq-ref row 'cid))
  (handler coroutine-handler
           "Return its SRS handler's class, its argument's class, or its start."
           (or (assq-ref row 'handler_class)
               (assq-ref row 'arg_class)
               (assq-ref row 'start)))
  (client coroutine-client
          "Return the record of the client that the coroutine serves, or #f."
          (and=> (assq-ref row 'client) answer->client))
  (waited coroutine-waited
          "Return for how many microseconds the coroutine has waited, or #f."
          (assq-ref (assq-ref row 'wait) 'elapsed_us))
  (fds coroutine-fds
       "Return the list of descriptors that the coroutine polls."
       (or (assq-ref (assq-ref row 'wait) 'fds) '()))
  (wait-object coroutine-wait-object
               "Return the mutex or condition that the coroutine waits on."
               (assq-ref (assq-ref row 'wait) 'object))
  (wait-owner coroutine-wait-owner
              "Return the holder of the awaited mutex, or the joined coroutine."
              (assq-ref (assq-ref row 'wait) 'owner))
  (timeout coroutine-timeout
           "Return the microseconds until timeout, by the scheduler's clock."
           (assq-ref (assq-ref row 'wait) 'timeout_us))
  (stack-size coroutine-stack-size
              "Return the size of the coroutine's stack, in bytes."
              (assq-ref (assq-ref row 'stack) 'size))
  (stack-used coroutine-stack-used
              "Return how many bytes of its stack the coroutine is using."
              (assq-ref (assq-ref row 'stack) 'used))
  (error coroutine-error
         "Return why the coroutine could not be read completely, or #f."
         (assq-ref row 'error))
  (frames coroutine-frames
          "Return the list of the coroutine's frames, innermost first."
          (map answer->frame (assq-ref row 'frames))))

(define (stplugin-query command . arguments)
  "Run the stplugin COMMAND, and return what its JSON answer would hold.
ARGUMENTS are strings, symbols or numbers, which make up its command line as if
they were typed.  Objects are association lists with symbols for keys, arrays
are lists, addresses are integers and null is #f."
  (define (word argument) (object->string argument display))
  (ask (word command) (string-join (map word arguments))))

(define (query-and-warn command . arguments)
  "Like stplugin-query, but also print the answer's warnings."
  (let ((answer (apply stplugin-query command arguments)))
    (for-each (lambda (warning)
                (format (current-error-port) "warning: ~s~%" warning))
              (assq-ref answer 'warnings))
    (force-output (current-error-port))
    answer))

(define (coroutines)
  "Return every coroutine of the current inferior, as a list of records."
  (map answer->coroutine
       (assq-ref (query-and-warn "show_coroutines" "--stacks") 'coroutines)))

(define (coroutine-count)
  "Return how many coroutines there are, without unwinding any."
  (assq-ref (query-and-warn "nn_coroutines") 'total))

(define (coroutines-waiting-on fd)
  "Return the coroutines that are parked polling descriptor FD."
  (filter (lambda (coroutine) (memv fd (coroutine-fds coroutine)))
          (coroutines)))

(define (switch-to-coroutine! coroutine)
  "Switch GDB into COROUTINE, as st_bt does but without printing.  COROUTINE is
a record, an id or an address.  Return true if the switch was made."
  (let ((number (if (coroutine? coroutine)
                    (coroutine-address coroutine)
                    coroutine)))
    (assq-ref (query-and-warn "st_bt" number) 'switched)))

(define (leave-coroutine!)
  "End the switch into a coroutine, if there is one."
  (stplugin-query "st_bt" "off")
  *unspecified*)
