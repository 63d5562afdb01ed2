;; Copies from one memory to another, for engines that have multi-memory. AssemblyScript knows only one memory.
(module
  (import "env" "to" (memory $to 1 65536 shared))
  (import "env" "from" (memory $from 1 65536 shared))

  (func (export "moveBytes") (param $to i32) (param $from i32) (param $bytes i32)
    (memory.copy $to $from (local.get $to) (local.get $from) (local.get $bytes)))

  ;; One row of at least one element, of 4 or 8 bytes each.
  (func (export "moveRow")
    (param $size i32) (param $to i32) (param $toStride i32) (param $from i32) (param $fromStride i32) (param $count i32)
    (loop $next
      (if (i32.eq (local.get $size) (i32.const 8))
        (then (i64.store $to (local.get $to) (i64.load $from (local.get $from))))
        (else (i32.store $to (local.get $to) (i32.load $from (local.get $from)))))
      (local.set $to (i32.add (local.get $to) (local.get $toStride)))
      (local.set $from (i32.add (local.get $from) (local.get $fromStride)))
      (br_if $next (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))))
