// Compares a method in a class file with the same method as a JVM holds it, where the constant pool has another order.
#ifndef CLASSFILE_FORMAT_CODE_COMPARE_H
#define CLASSFILE_FORMAT_CODE_COMPARE_H

#include "classfile/format/code.h"

// Makes a class that has only a constant pool, from `count` and the entries that follow it in a class file. Call
// class_release afterwards, whatever the result.
bool code_compare_open(struct class_file *holder, uint16_t count, struct bytes entries);

// Decodes bare bytecode, whose constants are in `holder`, as the code of `method`. False if it is damaged, or memory
// runs out.
bool code_compare_decode(struct class_file *holder, struct bytes bytecode, struct method *method, struct code *code);

// Whether `bytecode`, whose constants are in `holder`, has the instructions and constants of the method. False too if
// either is damaged, or memory runs out. Exception tables and bootstrap methods are not compared.
bool code_compare_same(struct class_file *file, struct method *method, struct class_file *holder,
                       struct bytes bytecode);

#endif
