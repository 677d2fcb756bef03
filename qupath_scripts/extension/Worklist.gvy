package gastropath

import javafx.application.Platform

/** The project's cases, as gastropath/qupath/tab/worklist.py lists them. */
class Worklist {
    final Workbench bench
    final thread = Workbench.newThread('Gastropath worklist')
    List<Map> cases = []
    /** The images of the cases that Next case has left, so that it does not swing between two. */
    final Set<String> passed = []
    final List<Closure> waiting = []
    Job running
    boolean outdated
    String shownState

    Worklist(Workbench bench) { this.bench = bench }

    void reset() {
        running?.cancel()
        passed.clear()
        show([])
        if (Extension.tab.selected)
            refresh()
    }

    /** Keeps the open case's line true. */
    void follow(Map view) {
        String state = "${view.title} ${view.images} ${view.state}"
        if (state != shownState && (Extension.tab.selected || running))
            refresh()
        shownState = state
    }

    /** `then` runs once the list is whole. */
    void refresh(Closure then = null) {
        if (!bench.gui.project) {
            if (then)
                bench.panel.inform('Open a project to work through its cases.')
            return
        }
        if (then)
            waiting << then
        outdated = running != null
        if (running)
            return
        def images = bench.images(null)
        List shown = bench.window.shown.collect { bench.images(it).currentId }
        Job job = running = new Job(images, [job: 'tab.worklist', shown: shown, open: bench.view?.subMap('images', 'state')])
        job.listeners = [worklist: { Map call -> Platform.runLater { if (!cases) show(call.cases) } }]
        thread.execute {
            Map outcome = bench.outcomeOf(job)
            Platform.runLater { finish(outcome) }
        }
    }

    void openNext() {
        bench.panel.commitTyping()
        refresh {
            List open = bench.view?.images ?: []
            passed.addAll(open)
            List unsigned = cases.findAll { !it.signed && it.images.disjoint(open) }
            if (unsigned.every { it.images[0] in passed })
                passed.retainAll(open)
            Map next = unsigned.find { !(it.images[0] in passed) }
            if (next)
                bench.navigator.show(next.images[0], null)
            else
                bench.panel.inform('Every other case of this project is signed.')
        }
    }

    void analyseRest() {
        refresh {
            List due = cases.findAll { !it.analysed }
            if (due)
                bench.longJobs.analyseInBackground(due)
            else
                bench.panel.inform('Every case of this project is analysed.')
        }
    }

    void finish(Map outcome) {
        running = null
        if (outcome.refusal)
            bench.panel.complain(outcome.refusal)
        if (outcome.value != null)
            show(outcome.value)
        if (outdated) {
            refresh()
            return
        }
        List due = outcome.value == null ? [] : waiting.toList()
        waiting.clear()
        due*.call()
    }

    void show(List<Map> listed) {
        cases = listed
        String open = bench.images().currentId
        bench.panel.showCases(listed.collect { it.row + [current: open in it.images] })
    }
}
