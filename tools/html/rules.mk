# The page's scripts share one scope, and each needs only those before it.
PAGE_SCRIPTS := $(patsubst %,tools/html/%.js,spelling model widgets flame totals timeline main)

$(BUILD)/tools/html/all.js: $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	cat $^ >$@

$(BUILD)/tools/html/page.o: tools/html/page.html tools/html/page.css $(BUILD)/tools/html/all.js
