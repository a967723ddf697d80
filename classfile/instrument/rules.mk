$(BUILD)/classfile/instrument/inheritable.inc: classfile/instrument/inheritable.txt
	@mkdir -p $(@D)
	sed 's/.*/"&\\n"/' $< >$@

$(BUILD)/classfile/instrument/jdk.o: $(BUILD)/classfile/instrument/inheritable.inc
