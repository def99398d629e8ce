/* What compilers seldom write. main's status is 0 if every result is right. */
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

    .text
#ifdef __x86_64__
FUNCTION(skips_data)
    movzbl 1f(%rip), %eax
    jmp 2f
1:  .byte 0xc3, 0xc3
2:  ret
END(skips_data)

FUNCTION(inline_table)
    lea 1f(%rip), %rdx
    movzbl (%rdx), %eax
    add %rdx, %rax
    jmp *%rax
1:  .byte 0x04, 0x00, 0xc3, 0xc3
    movzbl 2(%rdx), %eax
    ret
END(inline_table)

FUNCTION(branches_out)
    test %edi, %edi
    js abs@PLT
    mov %edi, %eax
    ret
END(branches_out)

FUNCTION(loops_to_entry)
    endbr64
1:  push %rdi
    pop %rdi
    dec %edi
    jnz 1b
    mov $7, %eax
    ret
END(loops_to_entry)

FUNCTION(starts_with_vector)
    vmovdqu %xmm0, -24(%rsp)
    mov -24(%rsp), %eax
    ret
END(starts_with_vector)

FUNCTION(main)
    push %rbx
    call skips_data
    mov %eax, %ebx
    call inline_table
    add %eax, %ebx
    mov $-3, %edi
    call branches_out
    add %eax, %ebx
    mov $4, %edi
    call branches_out
    add %eax, %ebx
    mov $5, %edi
    call loops_to_entry
    add %eax, %ebx
    mov $9, %eax
    movd %eax, %xmm0
    call starts_with_vector
    add %eax, %ebx
    xor %eax, %eax
    cmp $(0xc3 + 0xc3 + 3 + 4 + 7 + 9), %ebx
    setne %al
    pop %rbx
    ret
END(main)
#endif
    .section .note.GNU-stack, "", %progbits
