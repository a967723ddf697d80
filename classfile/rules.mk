$(BUILD)/classfile/inheritable.inc: classfile/inheritable.txt
	@mkdir -p $(@D)
	sed 's/.*/"&\\n"/' $< >$@

$(BUILD)/classfile/jdk.o: $(BUILD)/classfile/inheritable.inc
